import { expect, test } from 'vitest';
import { failure } from '../support/fixture.js';
import { act, AGENT, idsOf, outcome, pair, read } from './support.js';

const guarding = (options) => ({ config: { plugins: { 'guard-protected-config': options } } });

test('protect and allow apply to every repo, or to the one that they name', async () => {
  const ws = pair(
    guarding({ protect: ['Infra/**', 'project:./db/', 'app1:dist'], allow: ['app1:package.json', 'infra/*.md', '!a'] }),
  );
  const edit =
    'mkdir infra db dist; for f in infra/a.tf infra/a.md db/a.sql dist/a.js package.json; do echo {} > $f; done';
  const { report } = await act(ws, `${edit}; cd ../app1; ${edit}`);
  expect(idsOf(report)).toEqual(['app1:dist/a.js', 'app1:infra/a.tf', 'db/a.sql', 'infra/a.tf', 'package.json']);
});

test('a pattern for an unknown repo is a config error', async () => {
  const { code, error } = await pair(guarding({ protect: ['ap1:infra'] })).run('T', 'true');
  expect(code).toBe(2);
  expect(error.message).toContain('"ap1:infra"');
});

test("repoyoke's own files are protected, also once the flag that named them is gone", async () => {
  const ws = pair({
    files: {
      'tools/[x].mjs': 'export default { name: "x", apiVersion: 1, apply() {} };',
      'agent.sh': '#!/bin/sh\neval "$EDIT"',
    },
    config: { records: 'docs/tasks' },
  });
  ws.git('project', 'config', 'core.hooksPath', 'scripts/hooks');
  const own = ['tools/[x].mjs', 'agent.sh', 'docs/tasks/old.md', 'scripts/hooks/pre-commit', '.worktreeinclude'];
  const spellings = [
    'repoyoke.config.ts',
    '.repoyokerc',
    '.repoyokerc.yml',
    '.config/repoyokerc.cjs',
    '.config/config.js',
  ];
  const EDIT = [...own, ...spellings, 'tools/x.mjs']
    .map((file) => `mkdir -p "$(dirname '${file}')"; echo '#' >> '${file}'`)
    .join('\n');
  const plugins = ['./tools/[x].mjs', `command=${JSON.stringify({ run: ['./agent.sh'] })}`];

  const report = await outcome((await ws.open({ plugins, env: { EDIT } })).run('T', AGENT));
  expect(idsOf(report)).toEqual([...own, ...spellings].toSorted());
  expect(idsOf(await outcome((await ws.open()).check('T')))).toEqual(idsOf(report));
});

test.each([
  ['guard-protected-config', 'echo {} > package.json'],
  ['guard-git-state', 'echo {} > src/a.txt; git commit -qam a'],
])('with %s set to false its checks are gone, and the result says so', async (guard, agent) => {
  const ws = pair({ config: { plugins: { [guard]: false } } });
  const { state, guards, records } = await (await ws.open({ agent })).run('T', AGENT);
  expect(state).toBe('done');
  expect(guards.off).toContain(guard);
  expect(read(records.result)).toContain(guard);
});

test('a guard that throws blocks, cannot be accepted, and does not stop the others', async () => {
  const broken = {
    name: 'broken',
    apiVersion: 1,
    apply: (hooks) =>
      hooks.checkProtected.tap({ name: 'broken', stage: -1 }, ({ phase, repo }) => {
        if (phase === 'tree' && repo.isProject) throw new Error('Out of order');
      }),
  };
  const { project, report } = await act(pair(), 'echo {} > package.json', 'T', { plugins: [broken] });
  const crash = report.findings.find(({ kind }) => kind === 'crash');
  expect(crash).toMatchObject({ guard: 'broken', message: expect.stringContaining('Out of order') });
  expect(idsOf(report)).toContain('package.json');
  await failure(project.accept('T', [crash.id]));
  expect(idsOf(await outcome(project.check('T')))).toContain(crash.id);
});

test('an untouched target blocks, and resume tells the agent which', async () => {
  const ws = pair();
  const first = await ws.open({ agent: 'echo b > src/a.txt' });
  const report = await outcome(first.run('T', { ...AGENT, targets: ['project:src/a.txt', 'app1:src/a.txt'] }));
  expect(report.findings).toMatchObject([{ id: 'app1:src/a.txt', guard: 'targets' }]);

  const second = await ws.open({ agent: `cat > ${ws.root}/prompt; echo b > ../app1/src/a.txt` });
  const { state, targets } = await second.resume('T');
  expect(read(`${ws.root}/prompt`)).toMatch(/(?:untouched|not (?:been )?changed|unchanged)[^]*app1:src\/a\.txt/i);
  expect([state, targets.map(({ covered }) => covered)]).toEqual(['done', [true, true]]);
});

const validating = (validate) => pair({ config: { repos: [{ name: 'app1', path: '../app1', validate: [validate] }] } });

test('a failed validation keeps its output, and resume hands it to the agent', async () => {
  const ws = validating('test -e fixed || { echo "expected $((6 * 7))"; exit 1; }');
  const error = await failure((await ws.open({ agent: 'echo b > ../app1/src/a.txt' })).run('T', AGENT));
  expect(error.exitCode).toBe(5);
  expect(error.report.validations).toMatchObject([
    { repo: 'app1', passed: false, output: expect.stringContaining('expected 42') },
  ]);

  const second = await ws.open({ agent: `cat > ${ws.root}/prompt; touch ../app1/fixed` });
  expect((await second.resume('T')).state).toBe('done');
  expect(read(`${ws.root}/prompt`)).toContain('expected 42');
});

test('no validation runs while a finding is open', async () => {
  const ws = validating('true');
  const report = await outcome((await ws.open({ agent: 'echo {} > package.json' })).run('T', AGENT));
  expect([idsOf(report), report.validations]).toEqual([['package.json'], []]);
});
