import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { fixture } from '../support/fixture.js';
import { servePackage } from './registry.js';

const AGENT = { provider: 'command', prompt: 'Do the task' };

/** A committed task, and a project that records what was confined. */
async function committedTask(workspace) {
  const confined = [];
  const recorder = {
    name: 'recorder',
    apiVersion: 1,
    apply: (hooks) =>
      hooks.confineCommand.tap('recorder', ({ command, args }) => void confined.push([command, ...args].join(' '))),
  };
  const project = await workspace.open({ agent: 'echo work > work.txt', plugins: [recorder] });
  await project.run('T-1', { ...AGENT, merge: false });
  confined.length = 0;
  return { project, confined };
}

test('a dependency that lands meanwhile is installed, confined, in the worktree that takes it in', async () => {
  const workspace = fixture({ products: [] });
  const filesWithDependency = await servePackage(workspace);
  const { project, confined } = await committedTask(workspace);
  workspace.commit('project', filesWithDependency());

  await project.sync('T-1');

  expect(confined).toContainEqual(expect.stringMatching(/^npm ci/));
  expect(existsSync(workspace.worktree('T-1', 'project', 'node_modules/dep/index.js'))).toBe(true);
});

test('an install of your own runs again only for a lockfile; what it writes stays out, and its failure only warns', async () => {
  const install = 'echo "$$" > local.cfg; test ! -e Gemfile.lock';
  const workspace = fixture({ products: [], config: { setup: { install } } });
  const { project } = await committedTask(workspace);
  workspace.commit('project', { 'notes.txt': '' });
  expect((await project.sync('T-1')).setup).toHaveLength(1);
  workspace.commit('project', { 'Gemfile.lock': '' });
  await project.sync('T-1');

  const report = await project.resume('T-1');

  expect(report).toMatchObject({ state: 'done', setup: [{ passed: true }, { passed: false }] });
  expect(report.warnings).toContainEqual(expect.stringContaining('If your work needs it'));
  expect(workspace.git('project', 'ls-tree', '--name-only', 'main')).not.toContain('local.cfg');
});

test('validations never run against a stale submodule', async () => {
  const update = ['-c', 'protocol.file.allow=always', 'submodule', 'update', '--init'];
  const config = { setup: { install: ['git', ...update] }, validate: ['cat lib/version'] };
  const workspace = fixture({ products: [], config });
  const { git, commit } = workspace;
  git(workspace.root, 'init', '--quiet', 'lib');
  commit('lib', { version: 'one' });
  git('project', '-c', 'protocol.file.allow=always', 'submodule', 'add', workspace.repo('lib'), 'lib');
  git('project', 'commit', '--message', 'Add lib');
  const { project } = await committedTask(workspace);
  commit('lib', { version: 'two' });
  git('project', ...update, '--remote');
  git('project', 'commit', '--all', '--message', 'Bump lib');

  expect(await project.resume('T-1')).toMatchObject({ state: 'done', validations: [{ output: 'two' }] });
});
