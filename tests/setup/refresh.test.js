import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { failure, fixture } from '../support/fixture.js';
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

test('a dependency that lands meanwhile is installed, confined, before the validations run again', async () => {
  const config = { validate: ['test ! -e uses-dep || node -e "require(\'dep\')"'] };
  const workspace = fixture({ products: [], config });
  const filesWithDependency = await servePackage(workspace);
  const { project, confined } = await committedTask(workspace);
  workspace.commit('project', { ...filesWithDependency(), 'uses-dep': '' });

  const report = await project.merge('T-1');

  expect(report.setup).toMatchObject([{ command: expect.stringMatching(/^npm ci/), passed: true }]);
  expect(confined).toEqual([expect.stringMatching(/^npm ci/), expect.stringContaining('uses-dep')]);
  expect(workspace.git('project', 'show', 'main:work.txt')).toBe('work');
});

test('an install of your own runs again only for a lockfile, and a failed one stops the landing until it passes', async () => {
  const config = { setup: { install: 'test ! -e "$HOME/offline"' }, validate: ['true'] };
  const workspace = fixture({ products: [], config });
  const { project } = await committedTask(workspace);
  workspace.commit('project', { 'notes.txt': '' });
  await project.sync('T-1');
  expect((await project.check('T-1')).setup).toHaveLength(1);

  workspace.commit('project', { 'Gemfile.lock': '' });
  writeFiles(workspace.home, { offline: '' });
  expect(await failure(project.merge('T-1'))).toMatchObject({ exitCode: 5, reason: 'setup' });
  expect(workspace.git('project', 'ls-tree', '--name-only', 'main')).not.toContain('work.txt');

  rmSync(join(workspace.home, 'offline'));
  const report = await project.resume('T-1');
  expect(report.state).toBe('done');
  expect(report.setup.map(({ passed }) => passed)).toEqual([true, false, true]);
});
