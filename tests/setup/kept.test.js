import { appendFileSync, existsSync, lstatSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { afterLossCheck, describeTree } from '../spares/trees.js';
import { fixture } from '../support/fixture.js';
import { servePackage } from './registry.js';

async function npmProject({ postinstall, files, plugins, ...contents } = {}) {
  const workspace = fixture({ products: [] });
  const repoFiles = await servePackage(workspace, { postinstall });
  workspace.commit('project', { ...repoFiles(contents), ...files });
  const project = await workspace.open({ plugins });
  const installs = async (task, opened = project) =>
    (await opened.prepare(task)).setup.some(({ command }) => command.startsWith('npm ci'));
  const modules = (task, ...path) => workspace.worktree(task, 'project', 'node_modules', ...path);
  return { ...workspace, project, installs, modules };
}

const WORKSPACES = {
  manifest: { workspaces: ['packages/*'] },
  files: {
    'packages/a/package.json': '{ "name": "a", "version": "1.0.0", "dependencies": { "alias": "npm:dep@1.0.0" } }',
  },
  locked: (entry) => ({
    'node_modules/a': { resolved: 'packages/a', link: true },
    'packages/a': { version: '1.0.0', dependencies: { alias: 'npm:dep@1.0.0' } },
    'packages/a/node_modules/alias': entry,
  }),
};

test('an untouched install moves to the next task, with its workspaces and without caches', async () => {
  const { project, installs, modules, worktree, json } = await npmProject({
    ...WORKSPACES,
    manifest: { ...WORKSPACES.manifest, scripts: { prepare: 'husky || true' } },
  });
  expect(await installs('T-1')).toBe(true);
  const installed = describeTree(worktree('T-1'));
  expect(installed).toHaveProperty(['packages/a/node_modules/alias/index.js']);
  writeFiles(modules('T-1'), { '.cache/secret': 'of T-1' });
  await project.remove('T-1');

  expect(await installs('T-2')).toBe(false);
  expect(describeTree(worktree('T-2'))).toEqual(installed);

  await project.remove('T-2');
  expect((await project.doctor()).map(({ detail }) => detail)).toContainEqual(
    expect.stringMatching(/^1 kept install, [\d.]+ MB/),
  );
  expect(await json(['prune', '--spares'])).toMatchObject({ code: 0, dropped_installs: 1 });
  expect(await installs('T-3')).toBe(true);
});

test('parallel tasks share one install, by copies that share no file, and only two are kept', async () => {
  const { project, installs, modules, json } = await npmProject();
  const tasks = ['T-1', 'T-2', 'T-3'];

  expect((await Promise.all(tasks.map((task) => installs(task)))).filter(Boolean)).toHaveLength(1);

  for (const task of tasks) expect(describeTree(modules(task))).toEqual(describeTree(modules('T-1')));
  expect(new Set(tasks.map((task) => lstatSync(modules(task, 'dep/index.js')).ino)).size).toBe(3);

  for (const task of tasks) appendFileSync(modules(task, 'dep/index.js'), 'edited');
  expect(await installs('T-4')).toBe(true);
  expect(readFileSync(modules('T-4', 'dep/index.js'), 'utf8')).toBe('exports.one = 1;\n');

  for (const task of [...tasks, 'T-4']) await project.remove(task);
  expect(await json(['prune', '--spares', '--dry-run'])).toMatchObject({ dropped_installs: 2 });
});

test('a change to what decides the install installs again; one to the sources does not', async () => {
  const { installs, commit, open } = await npmProject();
  await installs('T-1');
  commit('project', { 'src/a.js': '' });
  expect(await installs('T-2')).toBe(false);
  expect(await installs('T-3', await open({ env: { NODE_ENV: 'production' } }))).toBe(true);
  commit('project', { '.npmrc': 'bin-links=false\n' });
  expect(await installs('T-4')).toBe(true);
});

test.for([
  [
    'the repo has a script that changes the install',
    { manifest: { scripts: { postinstall: 'cp README.md node_modules/dep' } } },
  ],
  ['a dependency writes down its path', { postinstall: 'pwd > where.txt' }],
  ['a dependency writes outside node_modules', { postinstall: 'echo made > ../../made.log' }],
  [
    'a dependency is copied from the disk',
    {
      manifest: { dependencies: { dep: '1.0.0', own: 'file:own' } },
      files: { 'own/package.json': '{ "name": "own" }', '.npmrc': 'install-links=true\n' },
      locked: () => ({ 'node_modules/own': { resolved: 'file:own' } }),
    },
  ],
])('every task installs when %s', async ([, contents]) => {
  const { project, installs } = await npmProject(contents);
  await installs('T-1');
  await project.remove('T-1');
  expect(await installs('T-2')).toBe(true);
});

test('a link in place of a workspace does not lead to folders outside the task', async () => {
  const moveOut = afterLossCheck(({ path }) => {
    renameSync(join(path, 'packages'), join(root, 'moved'));
    symlinkSync(join(root, 'moved'), join(path, 'packages'));
  });
  const { root, project, installs } = await npmProject({ ...WORKSPACES, plugins: [moveOut] });
  await installs('T-1');
  await project.remove('T-1');
  expect(existsSync(join(root, 'moved/a/node_modules/alias/index.js'))).toBe(true);
});
