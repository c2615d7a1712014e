import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { failure, fixture } from '../support/fixture.js';

const ASK = { provider: 'command', prompt: 'first' };
const AGENT = 'grep -x -e first -e second | tail -1 >> ../app1/work.txt';

/** A task whose product keeps its branch, and a colleague's clone of that branch. */
async function keptTask({ merge = true, plugins = [] } = {}) {
  const repos = [{ name: 'app1', path: '../app1', integration: 'branch' }];
  const w = fixture({ products: ['app1'], config: { integration: 'branch', repos } });
  const [remote, other] = [join(w.root, 'remote.git'), join(w.root, 'other')];
  w.git(w.root, 'clone', '--quiet', '--bare', w.repo('app1'), remote);
  w.git('app1', 'remote', 'add', 'origin', remote);
  w.git('app1', 'push', '--quiet', '--set-upstream', 'origin', 'main');
  const project = await w.open({ agent: AGENT, plugins });
  await project.run('T-1', { ...ASK, merge });
  w.git('app1', 'push', '--quiet', 'origin', 'exec/T-1');
  w.git(w.root, 'clone', '--quiet', '--branch', 'exec/T-1', remote, other);
  return { ...w, project, other, push: () => w.git(other, 'push', '--quiet', '--force', '--all') };
}

test('resume takes a kept branch up again with what others pushed, and the task is listed until it is merged', async () => {
  const w = await keptTask();
  const { project, other } = w;
  expect(await project.list()).toMatchObject([{ task: 'T-1', state: 'done' }]);
  expect((await failure(project.resume('T-1', { prompt: ' ' }))).report).toMatchObject({ state: 'done' });
  w.git('app1', 'switch', '--quiet', 'exec/T-1');
  expect(await failure(project.resume('T-1', { prompt: 'second' }))).toMatchObject({
    reason: 'checkout',
    report: { state: 'done' },
  });
  w.git('app1', 'switch', '--quiet', 'main');

  // What they merge in from main is not the task's change, and is not guarded as one.
  w.git(other, 'switch', '--quiet', 'main');
  w.commit(other, { 'package.json': '{}' });
  w.git(other, 'switch', '--quiet', 'exec/T-1');
  w.git(other, 'merge', '--quiet', '--no-edit', 'main');
  const theirs = w.commit(other, { 'theirs.txt': 'theirs\n' });
  w.push();
  const report = await project.resume('T-1', { prompt: 'second' });
  expect(report).toMatchObject({ state: 'done', changes: [{ path: 'app1:theirs.txt' }, { path: 'app1:work.txt' }] });
  expect(w.git('app1', 'show', 'exec/T-1:work.txt')).toBe('first\nsecond');
  expect([w.git('app1', 'rev-parse', 'exec/T-1^'), existsSync(join(w.base, 'T-1'))]).toEqual([theirs, false]);

  w.git('app1', 'push', '--quiet', 'origin', 'exec/T-1:main');
  expect(await project.list()).toEqual([]);
  expect(await failure(project.resume('T-1', { prompt: 'third' }))).toMatchObject({ kind: 'usage' });
});

test('what others pushed is guarded before the agent runs, by every guard that the task had', async () => {
  const own = { name: 'own', apiVersion: 1, apply: (hooks) => hooks.checkProtected.tap('own', () => {}) };
  const w = await keptTask({ plugins: [own] });
  w.commit(w.other, { 'package.json': '{}' });
  w.git(w.other, 'rebase', '--quiet', '--force-rebase', '--signoff', 'origin/main');
  w.push();
  expect(await failure((await w.open()).resume('T-1'))).toMatchObject({ kind: 'blocked', reason: 'plugin' });

  const { report } = await failure(w.project.resume('T-1', { prompt: 'second' }));
  expect(report).toMatchObject({ findings: [{ id: 'app1:package.json' }], agent_runs: { length: 1 } });
  await w.project.accept('T-1', ['app1:package.json']);
  expect(await w.project.resume('T-1')).toMatchObject({ state: 'done', agent_runs: { length: 2 } });
  expect(w.git('app1', 'rev-parse', 'exec/T-1^')).toBe(w.git(w.other, 'rev-parse', 'HEAD'));
});

test("pushed commits are merged with newer work, and another task's branch of that name is left alone", async () => {
  const w = await keptTask({ merge: false });
  const theirs = w.commit(w.other, { 'theirs.txt': 'theirs\n' });
  w.push();
  const ours = w.commit(w.worktree('T-1', 'app1'), { 'ours.txt': 'ours\n' });
  expect(await w.project.resume('T-1')).toMatchObject({ state: 'done', agent_runs: { length: 1 } });
  expect(w.git('app1', 'log', '-1', '--format=%P', 'exec/T-1')).toBe(`${ours} ${theirs}`);

  const merged = w.git('app1', 'rev-parse', 'exec/T-1');
  w.git(w.other, 'reset', '--quiet', '--hard', 'origin/main');
  w.commit(w.other, { 'unrelated.txt': 'unrelated\n' });
  w.push();
  await w.project.resume('T-1');
  expect(w.git('app1', 'rev-parse', 'exec/T-1')).toBe(merged);
});

test('a start that fails leaves the kept branch that it was to go on with', async () => {
  const w = await keptTask();
  const kept = w.git('app1', 'rev-parse', 'exec/T-1');
  const fail = () => Promise.reject(new Error('No space'));
  const failing = { name: 'failing', apiVersion: 1, apply: (hooks) => hooks.beforeCheckout.tapPromise('fail', fail) };
  const project = await w.open({ plugins: [failing] });

  const { message } = await failure(project.prepare('T-1', { from: { app1: 'exec/T-1', project: 'exec/T-1' } }));

  expect(message).toContain('No space');
  expect(w.git('app1', 'rev-parse', 'exec/T-1')).toBe(kept);
});

test('prune leaves an unmerged branch, whatever the last check saw in its worktree', async () => {
  const w = await keptTask();
  await w.project.sync('T-1');
  const tree = w.worktree('T-1', 'app1');
  w.git(tree, 'rm', '--quiet', 'work.txt');
  expect(await w.project.check('T-1')).toMatchObject({ changes: [] });
  w.git(tree, 'reset', '--quiet', '--hard');
  await w.project.remove('T-1');

  expect(await w.project.prune()).toMatchObject({ deleted: [], unmerged: { length: 2 } });
});

test('a check of some repos does not make the kept branch of another ready to push', async () => {
  const repos = [
    { name: 'app1', path: '../app1' },
    { name: 'app2', path: '../app2', validate: ['test ! -e broken.txt'] },
  ];
  const w = fixture({ config: { defaults: { integration: 'branch' }, repos } });
  const project = await w.open();
  await project.prepare('T-1');
  w.commit(w.worktree('T-1', 'app1'), { 'good.txt': '' });
  w.commit(w.worktree('T-1', 'app2'), { 'broken.txt': '' });
  await project.merge('T-1', { repos: ['app1'], dryRun: true });

  const report = await project.remove('T-1');

  expect(report.repos.find(({ name }) => name === 'app2')).toMatchObject({ landed: null });
  expect(report.warnings).toContain('app2: exec/T-1 is kept, but has not passed the checks.');
});
