import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { failure } from '../support/fixture.js';
import { act, AGENT, appears, HUSKY, idsOf, LEFTHOOK, outcome, pair, pause } from './support.js';

/** Set-up runs `$INSTALL`, so that each task can install something else. */
const INSTALL = { install: 'eval "${INSTALL:-true}"' };

function installing() {
  return pair({ config: { repos: [{ name: 'app1', path: '../app1', setup: INSTALL }] } });
}

/** Starts an agent in task T that waits, then runs `script` in the product. The result lets it go on. */
async function waitingAgent(ws, script = 'echo b > src/a.txt') {
  const running = act(ws, `${pause(`${ws.root}/started`, `${ws.root}/go`)}; cd ../app1; ${script}`);
  await appears(`${ws.root}/started`);
  return async () => {
    writeFileSync(`${ws.root}/go`, '');
    return (await running).report;
  };
}

test('twenty honest runs raise nothing while the user commits, fetches and pushes and other tasks install hooks', async () => {
  const ws = installing();
  for (const repo of ['project', 'app1']) {
    ws.git(ws.root, 'init', '-q', '--bare', `${repo}.git`);
    ws.git(repo, 'remote', 'add', 'origin', `${ws.root}/${repo}.git`);
  }
  const reports = [];
  for (let round = 0; round < 4; round++) {
    const go = `${ws.root}/go-${round}`;
    const tasks = [0, 1, 2, 3, 4].map((number) => `T-${round}-${number}`);
    const agent = `${pause(`${ws.root}/$REPOYOKE_TASK`, go)}; echo a | tee $REPOYOKE_TASK > ../app1/$REPOYOKE_TASK`;
    const runs = tasks.map(async (task) => (await ws.open({ agent })).run(task, AGENT));
    await Promise.race([Promise.all(tasks.map((task) => appears(`${ws.root}/${task}`))), Promise.all(runs)]);

    for (const repo of ['project', 'app1']) {
      ws.commit(repo, { 'package.json': `{ "version": "${round}" }\n` });
      ws.git(repo, 'push', '-qu', 'origin', 'main', `main:refs/heads/round-${round}`);
      ws.git(repo, 'fetch', '-q');
    }
    await (await ws.open({ env: { INSTALL: round % 2 ? HUSKY : LEFTHOOK } })).prepare(`install-${round}`);
    writeFileSync(go, '');
    reports.push(...(await Promise.all(runs)));
  }

  expect(reports.map(({ state, findings }) => [state, findings])).toEqual(
    Array.from({ length: 20 }, () => ['done', []]),
  );
  expect(reports.flatMap(({ warnings }) => warnings).filter((text) => /checkout|git settings/.test(text))).toEqual([]);
});

test("a task's own set-up is its baseline", async () => {
  const ws = installing();
  const { report } = await act(ws, 'echo b > ../app1/src/a.txt', 'T', {
    env: { INSTALL: `${HUSKY} && git config filter.strip.clean cat` },
  });
  expect(report.findings).toEqual([]);
  expect(report.warnings).toContainEqual(expect.stringMatching(/During set-up.*app1.*filter\.strip\.clean \(added\)/));
});

test("another project's set-up, still running in a shared product, explains its change", async () => {
  const ws = installing();
  ws.git(ws.root, 'clone', '-q', 'project', 'second');
  const finish = await waitingAgent(ws);
  const INSTALL = `${HUSKY} && ${LEFTHOOK} && { ${pause(`${ws.root}/installing`, `${ws.root}/installed`)}; }`;
  const preparing = (await ws.open({ cwd: ws.repo('second'), env: { INSTALL } })).prepare('other');
  await appears(`${ws.root}/installing`);

  const report = await finish();
  writeFileSync(`${ws.root}/installed`, '');
  await preparing;
  expect(report.findings).toEqual([]);
});

test.each([
  ['the values that it set', 'true', []],
  ['no other value of the same key', 'git config filter.strip.clean other', ['app1:config']],
  ['nothing after it has ended', 'git config core.pager other', ['app1:config']],
])('a set-up that failed explains %s', async (_, script, findings) => {
  const ws = installing();
  const finish = await waitingAgent(ws, script);
  const other = await ws.open({ env: { INSTALL: 'git config filter.strip.clean cat; false' } });
  expect((await failure(other.prepare('other'))).kind).toBe('command');
  expect(idsOf(await finish())).toEqual(findings);
});

test('a running set-up does not explain a key that no installer writes', async () => {
  const ws = installing();
  const finish = await waitingAgent(ws, 'git config core.fsmonitor planted');
  const INSTALL = pause(`${ws.root}/installing`, `${ws.root}/installed`);
  const preparing = (await ws.open({ env: { INSTALL } })).prepare('other');
  await appears(`${ws.root}/installing`);

  const report = await finish();
  writeFileSync(`${ws.root}/installed`, '');
  await preparing;
  expect(idsOf(report)).toEqual(['app1:config']);
});

test("an agent's install may write husky's stubs as the user has them", async () => {
  const ws = pair();
  ws.git('app1', '-c', `alias.install=!${HUSKY}`, 'install');
  expect((await act(ws, `cd ../app1; ${HUSKY}`)).report.findings).toEqual([]);
  expect(idsOf((await act(ws, 'echo more >> ../app1/.husky/_/h')).report)).toEqual(['app1:.husky/_/h']);
});

test('removal warns of a shared hook that names the worktree', async () => {
  const ws = pair();
  const { project } = await act(ws, `cd ../app1; ${LEFTHOOK}`);
  await project.accept('T', ['app1:hooks']);
  const { warnings } = await project.remove('T');
  expect(warnings).toContainEqual(expect.stringMatching(/app1:hooks\/pre-commit names the task's worktree/));
});

test("a person's commits between runs are fine", async () => {
  const ws = pair();
  const { project } = await act(ws, 'echo b > ../app1/src/a.txt');
  ws.commit(ws.worktree('T', 'app1'), { 'mine.txt': 'mine\n' });
  expect((await outcome(project.check('T'))).findings).toEqual([]);
  expect((await outcome(project.agent('T', AGENT))).findings).toEqual([]);
});

test('an agent may resolve the merge that sync left', async () => {
  const ws = pair();
  const { project } = await act(ws, 'echo task > ../app1/src/a.txt');
  ws.commit('app1', { 'src/a.txt': 'user\n', 'package.json': '{}\n' });
  expect((await failure(project.sync('T'))).kind).toBe('conflict');

  const resolver = await ws.open({ agent: 'echo both > ../app1/src/a.txt' });
  expect(await resolver.resume('T', AGENT)).toMatchObject({ state: 'done', findings: [] });
  expect(ws.git('app1', 'show', 'main:src/a.txt')).toBe('both');
});

test("what the user sets in one repo while another is being set up is not the agent's doing", async () => {
  const ws = installing();
  const INSTALL = pause(`${ws.root}/installing`, `${ws.root}/installed`);
  const ready = {
    name: 'ready',
    apiVersion: 1,
    apply: (hooks) =>
      hooks.captureBaseline.tap('ready', ({ moment, repo }) => {
        if (moment === 'after-setup') writeFileSync(`${ws.root}/${repo.name}-ready`, '');
      }),
  };
  const project = await ws.open({ agent: 'echo b > src/a.txt', env: { INSTALL }, plugins: [ready] });
  const running = outcome(project.run('T', AGENT));
  await Promise.all([appears(`${ws.root}/installing`), appears(`${ws.root}/project-ready`)]);
  ws.git('project', 'config', 'core.editor', 'vi');
  writeFileSync(`${ws.root}/installed`, '');
  expect(await running).toMatchObject({ state: 'done', findings: [] });
});
