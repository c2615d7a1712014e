import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { failure, fixture } from '../support/fixture.js';
import { editEvidence, openWithCommand, read, RUN } from './support.js';

const LINES = Array.from({ length: 20 }, (_, at) => `line ${at}\n`).join('');
const AGENT = `for repo in . ../app1; do echo last >> $repo/shared.txt; echo same > $repo/twin.txt; rm $repo/README.md; done`;

function twoRepos(integration, settings = {}) {
  const files = { 'shared.txt': LINES };
  return fixture({
    products: ['app1'],
    files: { project: files, app1: files },
    config: { integration, repos: [{ name: 'app1', path: '../app1', integration, ...settings }] },
  });
}

function collectGarbage(workspace) {
  for (const repo of ['project', 'app1']) {
    workspace.git(repo, 'reflog', 'expire', '--expire=now', '--all');
    workspace.git(repo, 'gc', '--quiet', '--prune=now');
  }
}

test.each([
  ['merge', 'has not moved'],
  ['merge', 'has moved'],
  ['squash', 'has not moved'],
  ['squash', 'has moved'],
  ['branch', 'has moved'],
])('%s onto a branch that %s verifies after later commits and gc', async (integration, branch) => {
  const workspace = twoRepos(integration, { setup: { install: 'echo made > by-setup.txt' } });
  const { project, evidence } = await openWithCommand(workspace, { agent: AGENT });
  await project.run('T-1', { ...RUN, merge: false });
  for (const repo of branch === 'has moved' ? ['project', 'app1'] : []) {
    workspace.commit(repo, { 'shared.txt': `first\n${LINES}`, 'twin.txt': 'same\n' });
  }
  const report = await project.resume('T-1');
  for (const repo of ['project', 'app1']) workspace.commit(repo, { 'shared.txt': 'rewritten later\n' });
  collectGarbage(workspace);

  expect((await evidence('T-1', { verify: true })).data.verification).toEqual(
    report.repos.map(({ name, landed }) => ({ repo: name, files: 3, landed, problems: [] })),
  );
  expect(report.repos.map(({ landed }) => landed)).not.toContain(null);
  expect(read((await evidence('T-1', { html: true })).data.records.review)).toContain('app1:twin.txt');
});

test('every way in which the record and git can differ fails', async () => {
  const workspace = twoRepos('merge');
  const { project, evidence } = await openWithCommand(workspace, { agent: AGENT });
  const report = await project.run('T-1', RUN);
  const original = read(report.records.evidence);
  const change = (stored, path) => stored.changes.find((candidate) => candidate.path === path);

  // The same paths and counts as what landed, with other content.
  workspace.git('app1', 'switch', '--quiet', '--detach');
  workspace.commit('app1', { 'twin.txt': 'evil\n' });
  const lookalike = workspace.git('app1', 'rev-parse', 'HEAD^{tree}');

  const cases = [
    [
      (stored) => stored.changes.splice(stored.changes.indexOf(change(stored, 'app1:twin.txt')), 1),
      'git has app1:twin.txt added',
    ],
    [(stored) => stored.changes.push({ ...change(stored, 'twin.txt'), path: 'x' }), 'the record has x added'],
    [(stored) => (change(stored, 'shared.txt').added = 7), 'the record has shared.txt modified (+7 −0)'],
    [(stored) => (change(stored, 'README.md').status = 'added'), 'git has README.md deleted'],
    [(stored) => (stored.repos[1].tree = lookalike), 'app1:twin.txt did not land as it was checked'],
    [(stored) => (stored.repos[1].tree = '1'.repeat(40)), 'git does not have the checked tree'],
    [(stored) => (stored.repos[1].landed = null), 'landed, which the record does not say'],
    [(stored) => stored.repos.pop(), 'app1: the record leaves this repo out'],
  ];
  for (const [edit, expected] of cases) {
    editEvidence(report, edit);
    expect((await failure(evidence('T-1', { verify: true }))).output.text).toContain(expected);
    writeFileSync(report.records.evidence, original);
  }

  expect(await workspace.cli(['evidence', 'T-1', '--verify'])).toMatchObject({ code: 0 });
  workspace.git('app1', 'branch', '--force', 'main', 'main^');
  const dropped = await workspace.json(['evidence', 'T-1', '--verify']);
  expect(dropped).toMatchObject({ code: 3, ok: false, error: { reason: 'evidence-mismatch' } });
  expect(dropped.verification[1].problems).toEqual([expect.stringContaining('is no longer on main')]);
});

test('a task that has not landed is verified against its checked tree', async () => {
  const workspace = twoRepos('merge');
  const { project, evidence } = await openWithCommand(workspace, { agent: 'echo {} > ../app1/package.json' });
  await failure(project.run('T-1', RUN));
  expect((await evidence('T-1', { verify: true })).text).toMatch(/^app1 +ok +1 file +nothing landed$/m);
});

test('a partial landing says which repo is missing, and verifies before and after it is finished', async () => {
  const workspace = twoRepos('merge');
  const { project, evidence } = await openWithCommand(workspace, { agent: AGENT });
  // A git that cannot fast-forward the project's checkout.
  const git = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();
  const script = `#!/bin/sh\ncase "$PWD $*" in "${workspace.project} "*--ff-only*) exit 1;; esac\nexec ${git} "$@"\n`;
  writeFiles(workspace.root, { 'bin/git': script });
  const failing = await workspace.open({ agent: AGENT, env: { PATH: `${workspace.root}/bin:${workspace.env.PATH}` } });
  await failure(failing.run('T-1', RUN));

  const { text } = await evidence('T-1');
  expect(text).toMatch(/^# `T-1`: partly landed\n[^]*- `project` has not landed\n- `app1` landed on `main`/);
  expect((await evidence('T-1', { verify: true })).text).toMatch(/^project +ok .*nothing landed\napp1 +ok .*landed as/);
  await project.resume('T-1');
  expect((await evidence('T-1', { verify: true })).data.verification).toMatchObject([{ files: 3 }, { files: 3 }]);
});

test('a kept branch verifies once its squash is found, also under later edits', async () => {
  const workspace = twoRepos('branch');
  const { project, evidence } = await openWithCommand(workspace, { agent: 'echo last >> ../app1/shared.txt' });
  const [, { landed }] = (await project.run('T-1', RUN)).repos;
  for (const repo of ['project', 'app1']) workspace.git(repo, 'branch', '-D', 'exec/T-1');
  workspace.commit('app1', { 'shared.txt': `first\n${LINES}` });
  expect((await failure(evidence('T-1', { verify: true }))).output.text).toContain('no longer on exec/T-1 or main');

  workspace.git('app1', 'cherry-pick', landed);
  workspace.commit('app1', { 'shared.txt': 'rewritten later\n' });
  expect((await evidence('T-1', { verify: true })).text).toContain('matches git');
});

test.each(['merge', 'squash'])('a %s that lands a second time verifies, also after gc', async (integration) => {
  const workspace = twoRepos(integration);
  await workspace.run('T-1', AGENT, ['--no-merge']);
  workspace.commit('app1', { 'first.txt': '' });
  await workspace.json(['merge', 'T-1']);
  workspace.commit('app1', { 'second.txt': '' });
  for (const repo of ['project', 'app1'])
    writeFiles(workspace.worktree('T-1', repo), { 'twin.txt': 'changed again\n' });
  expect(await workspace.json(['resume', 'T-1'])).toMatchObject({ state: 'done' });
  collectGarbage(workspace);

  const { code, error } = await workspace.json(['evidence', 'T-1', '--verify']);

  expect([code, error]).toEqual([0, null]);
});
