import { execFileSync } from 'node:child_process';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { EDIT_ALL, failure, fixture } from '../support/fixture.js';
import { editEvidence, openWithCommand, read, recordsOf, reportingProvider, RUN } from './support.js';

const headings = (result) => result.match(/^## .*/gm).map((heading) => heading.slice(3));

test('a run that lands is recorded, and the project gets a result that names what landed', async () => {
  const workspace = fixture({ config: { validate: ['test -f T-1.txt'] } });
  const events = [
    { type: 'version', version: '1.2.3' },
    { type: 'usage', input_tokens: 12_000, output_tokens: 340, cost_usd: 0.25 },
    { type: 'refused', text: 'Write /etc/hosts' },
    { type: 'message', text: `I changed ${workspace.worktree('T-1', 'app1', 'T-1.txt')}` },
  ];
  const launch = { grants: [`Writes in ${workspace.worktree('T-1', 'app2')}`], limits: ['The network is open'] };
  const project = await workspace.open({ plugins: [reportingProvider(EDIT_ALL, events, launch)] });
  const report = await project.run('T-1', { ...RUN, provider: 'reporter', model: 'big', targets: ['app1:T-1.txt'] });
  const { evidence, result, summary } = recordsOf(report);

  expect(evidence).toMatchObject({ version: 1, task: 'T-1', state: 'done', prompt: 'Do the task', findings: [] });
  expect(evidence.changes.map(({ path }) => path).toSorted()).toEqual(['T-1.txt', 'app1:T-1.txt', 'app2:T-1.txt']);
  expect(evidence.repos[1]).toMatchObject({
    name: 'app1',
    base: workspace.git('app1', 'rev-parse', 'main^'),
    tree: workspace.git('app1', 'rev-parse', 'main^{tree}'),
    landed: workspace.git('app1', 'rev-parse', 'main'),
  });
  expect(statSync(report.records.evidence).mode & 0o077).toBe(0);
  expect(headings(result)).toEqual([
    'Changes',
    'Targets',
    'Validations',
    'Provider',
    'Guards',
    'Warnings',
    'Final message',
  ]);

  const committed = workspace.git('project', 'show', 'main:.repoyoke/tasks/T-1/result.md');
  for (const text of [result, summary, committed]) {
    expect(text).toMatch(/^# `T-1`: landed\n/);
    expect(text).toContain('3 files changed in 3 repos (+3 −0). 1 of 1 validation passed.');
    for (const name of ['app1', 'app2']) {
      expect(text).toContain(`\`${name}\` landed on \`main\` as \`${workspace.git(name, 'rev-parse', 'main')}\``);
    }
    expect(text).toContain('- covered `app1:T-1.txt`');
    expect(text).toContain('`reporter` version `1.2.3`, model `big`');
    expect(text).toContain('- Usage: 12,000 input tokens, 340 output tokens, 0.25 USD');
    expect(text).toContain('- Limit: The network is open');
    expect(text).toContain('- Refused: Write `/etc/hosts`');
    expect(text).toContain('The agent was not confined');
  }
  expect(result).toContain(workspace.root);
  expect(summary + committed).not.toContain(workspace.root);

  const shown = await workspace.cli(['evidence', 'T-1']);
  expect(shown).toMatchObject({ code: 0, stdout: result });
  expect(await workspace.json(['evidence', 'T-1'])).toMatchObject({ ok: true, task: 'T-1', state: 'done', evidence });
});

test('a block hands off patches that apply, and decisions say who, when and why', async () => {
  const files = { app2: { 'package.json': '{\n  "name": "app2"\n}\n' } };
  const workspace = fixture({ files });
  const project = await workspace.open({
    agent: `printf '{\\n  "name": "renamed"\\n}\\n' > ../app2/package.json; echo '* -diff' > ../app2/.gitattributes
            mkdir .claude; echo '{}' > .claude/settings.json; echo work > ../app1/work.txt`,
  });
  const { report } = await failure(project.run('T-1', RUN));
  const { evidence, result, summary } = recordsOf(report);

  expect(result).toMatch(/^# `T-1`: blocked\n/);
  expect([headings(result)[0], headings(result).at(-1)]).toEqual(['Findings', 'Hand-off']);
  expect(result).toContain('- `app2:package.json` (guard-protected-config): ');
  expect(result).toMatch(/# repo: project\ndiff --git a\/.claude\/settings.json/);
  expect(result).not.toContain('# repo: app1');
  expect(summary).not.toContain('diff --git');
  expect(evidence.findings.find(({ id }) => id === 'app2:package.json').diff).toContain('+  "name": "renamed"');

  const [patch] = result.match(/(?<=```diff\n)# repo: app2\n[^`]*/);
  execFileSync('git', ['apply'], { cwd: workspace.repo('app2'), env: workspace.env, input: patch });
  for (const file of ['package.json', '.gitattributes']) {
    expect(read(workspace.repo('app2', file))).toBe(read(workspace.worktree('T-1', 'app2', file)));
  }
  workspace.git('app2', 'stash', '--include-untracked');

  await project.accept('T-1', ['app2:package.json'], { reason: 'The rename was asked for' });
  await project.revert('T-1', ['app2:.gitattributes', '.claude/settings.json']);
  const [{ by, at }] = recordsOf(await project.resume('T-1')).evidence.decisions;
  const committed = workspace.git('project', 'show', 'main:.repoyoke/tasks/T-1/result.md');
  expect(committed).toContain(`\`app2:package.json\` was accepted by \`${by}\` at \`${at}\`: The rename was asked for`);
  expect(committed).toContain('`app2:.gitattributes` was reverted by');
  expect(committed).not.toContain('diff --git');
});

test.each([
  ['a failed agent', 'exit 9', 'failed', /- Failed: crash: /],
  [
    'a failed validation',
    'touch broken',
    'failed',
    /- failed `.*` in `project` \(exit 3, .*\n {2}```text\n {2}it broke/,
  ],
  ['a commit by the agent', 'git commit -q --allow-empty -m Sneak', 'blocked', /- `HEAD` \(guard-git-state\): /],
])('%s is recorded', async (_, agent, state, expected) => {
  const validate = ['test ! -e broken || { echo it broke; exit 3; }'];
  const project = await fixture({ products: [], config: { validate } }).open({ agent });
  const error = await failure(project.run('T-1', RUN));
  const { evidence, result } = recordsOf(error.report);

  expect(evidence).toMatchObject({ state, error: { kind: error.kind } });
  expect(result).toContain(`# \`T-1\`: ${state}\n`);
  expect(result).toMatch(expected);
  expect(result).toContain(`Next: \`${error.report.next}\``);
});

test('the outcome names a guard that was off', async () => {
  const workspace = fixture({ products: [] });
  const project = await workspace.open({ agent: 'echo {} > package.json', plugins: ['guard-protected-config=false'] });
  const { result } = recordsOf(await project.run('T-1', RUN));
  expect(result.split('\n## ')[0]).toMatch(/Switched off: .*guard-protected-config/);
});

test('no record holds a secret', async () => {
  const workspace = fixture({ products: ['app1'], config: { validate: ['echo "$API_TOKEN"; false'] } });
  const env = { API_TOKEN: 'tok_4f9a8b7c6d5e', SIGNING_KEY: 'first-line-of-the-key\nsecond-line-of-the-key' };
  const script = `printf '%s\\n' "$API_TOKEN" "$SIGNING_KEY" https://me:hunter2pass@example.invalid/ > ../app1/.npmrc
                  touch "named-$API_TOKEN"`;
  const provider = reportingProvider(script, [{ type: 'message', text: `I used ${env.API_TOKEN}` }]);
  const { project, evidence } = await openWithCommand(workspace, { env, plugins: [provider] });
  const expectNoSecret = async (report) => {
    const page = read((await evidence('T-1', { html: true })).data.records.review);
    const all = JSON.stringify(recordsOf(report)) + page;
    expect(all).toContain('I used ');
    for (const secret of [env.API_TOKEN, 'line-of-the-key', 'hunter2pass']) expect(all).not.toContain(secret);
  };

  const blocked = await failure(project.run('T-1', { provider: 'reporter', prompt: `Use ${env.API_TOKEN}` }));
  expect(recordsOf(blocked.report).result).toContain('example.invalid');
  await expectNoSecret(blocked.report);

  await project.accept('T-1', ['app1:.npmrc'], { reason: env.API_TOKEN });
  await expectNoSecret((await failure(project.check('T-1'))).report);

  const withoutTheVariables = await openWithCommand(workspace);
  expect((await withoutTheVariables.evidence('T-1', { verify: true })).text).toContain('matches git');
});

test('many files, many findings and a large binary give a short result and a bounded page', async () => {
  const workspace = fixture({ products: ['app1'] });
  const { project, evidence } = await openWithCommand(workspace);
  await project.prepare('T-1');
  const many = (count, name, content) => Array.from({ length: count }, (_, at) => [name(at), content(at)]);
  writeFiles(workspace.worktree('T-1', 'app1'), {
    ...Object.fromEntries(
      many(
        1000,
        (at) => `src/${at}.txt`,
        (at) => `<${at % 5}>\n`.repeat(200),
      ),
    ),
    ...Object.fromEntries(
      many(
        60,
        (at) => `packages/${at}/package.json`,
        () => '{}\n',
      ),
    ),
    '.github/workflows/huge.yml': Buffer.alloc(9_000_000),
  });
  const records = recordsOf((await failure(project.check('T-1'))).report);

  expect(records.evidence.changes).toHaveLength(1061);
  expect(records.evidence.findings).toHaveLength(61);
  expect(records.result).toContain('1,061 files changed');
  expect(records.result).toContain('# Too large to show: 9,000,000 bytes');
  expect(records.result.split('## Hand-off')[0].split('\n').length).toBeLessThan(150);
  expect(records.result.length).toBeLessThan(30_000);

  const page = read((await evidence('T-1', { html: true })).data.records.review);
  expect(page).toContain('761 more files not shown');
  expect(page.length).toBeLessThan(4_000_000);
});

test('evidence adds no git call to a run that passes', async () => {
  const workspace = fixture({ products: ['app1'] });
  const git = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();
  writeFiles(workspace.root, { 'bin/git': `#!/bin/sh\necho >> ${workspace.root}/calls\nexec ${git} "$@"\n` });
  const calls = () => read(join(workspace.root, 'calls')).length;
  const during = [];
  const counter = {
    name: 'counter',
    apiVersion: 1,
    apply({ recordEvidence }) {
      recordEvidence.tap({ name: 'counter', stage: -1 }, () => void during.push(calls()));
      recordEvidence.tap({ name: 'counter', stage: 1 }, () => void during.push(calls() - during.pop()));
    },
  };
  const env = { PATH: `${workspace.root}/bin:${workspace.env.PATH}` };
  const project = await workspace.open({ agent: 'touch a ../app1/a', env, plugins: [counter] });
  await project.run('T-1', RUN);

  expect(calls()).toBeGreaterThan(0);
  expect(new Set(during)).toEqual(new Set([0]));
});

test('stored evidence opens, and what cannot be read is named', async () => {
  const workspace = fixture({ products: [] });
  const { project, evidence } = await openWithCommand(workspace);
  const report = await project.prepare('T-1');
  const file = report.records.evidence;

  // Written by the first release. It must never be regenerated.
  writeFileSync(file, readFileSync(new URL('format-1.json', import.meta.url)));
  editEvidence(report, (stored) => (stored.added_later = true));
  expect((await evidence('T-1')).text).toMatch(/^# `T-1`: blocked\n[^]*# repo: app2\n/);

  for (const [content, message] of [
    ['{ "version": 2 }', /format 2, which a later release wrote/],
    ['{ "version": 1 }', /is damaged: .*evidence.json: .*required property 'task'/],
    ['{ "vers', /is damaged: .*evidence.json/],
  ]) {
    writeFileSync(file, content);
    expect(await failure(evidence('T-1'))).toMatchObject({ kind: 'usage', message: expect.stringMatching(message) });
  }
});
