import { chmodSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { BIN, fixture } from '../support/fixture.js';
import { expectFresh, freshTree, identity, spareTrees } from './trees.js';

const FILES = { 'docs/guide.md': 'one\ntwo\n', 'src/a.js': 'a\n', 'src/lib/b.js': 'b\n', 'src/lib/c.js': 'c\n' };

async function withSpare(files = {}, configure = () => {}) {
  const workspace = fixture({ products: [], files: { project: { ...FILES, ...files } } });
  configure(workspace);
  const project = await workspace.open();
  await project.prepare('T-1');
  const guide = (task) => identity(workspace.worktree(task, 'project', 'docs/guide.md'));
  const first = guide('T-1');
  await project.remove('T-1');
  return { ...workspace, library: project, isRecycled: (task) => guide(task) === first };
}

test("a landed task's untouched files serve the next, and git does not know of them", async () => {
  const workspace = await withSpare();
  expect(workspace.git('project', 'worktree', 'list').split('\n')).toHaveLength(1);
  expect(await workspace.run('T-2', 'echo new > src/new.js; rm src/lib/b.js')).toMatchObject({ code: 0 });
  workspace.commit('project', { 'src/a.js': 'moved on\n' });

  await workspace.library.prepare('T-3');

  expect(workspace.isRecycled('T-3')).toBe(true);
  expectFresh(workspace, 'T-3');
});

test('a change to a file is seen long after it was written, whatever git is told to trust', async () => {
  const workspace = await withSpare({}, ({ git }) => {
    const settings = { trustctime: 'false', checkStat: 'minimal', ignoreStat: 'true', splitIndex: 'true' };
    for (const [name, value] of Object.entries(settings)) git('project', 'config', `core.${name}`, value);
  });
  // Past the time in which the plugin looks at each file itself.
  await delay(2100);
  await workspace.library.prepare('T-2');
  chmodSync(workspace.worktree('T-2', 'project', 'src/lib/b.js'), 0o600);
  await workspace.library.remove('T-2');

  await workspace.library.prepare('T-3');

  expect(workspace.isRecycled('T-3')).toBe(true);
  expectFresh(workspace, 'T-3');
});

test('a folder that the branch has since dropped does not stay behind empty', async () => {
  const workspace = await withSpare({ 'old/inner/file': '' });
  rmSync(join(spareTrees(workspace)[0], 'old/inner/file'));
  workspace.git('project', 'rm', '-r', 'old');
  workspace.git('project', 'commit', '--message', 'Drop a folder');
  await workspace.library.prepare('T-2');
  expectFresh(workspace, 'T-2');
});

const CRLF = '*.md text eol=crlf\n';

test.for([
  ['.gitattributes', ({ commit }) => commit('project', { 'docs/.gitattributes': CRLF })],
  ['info/attributes', ({ project }) => writeFiles(project, { '.git/info/attributes': CRLF })],
  ["the user's attributes", ({ home }) => writeFiles(home, { '.config/git/attributes': CRLF })],
  ['core.autocrlf', ({ git }) => git('project', 'config', 'core.autocrlf', 'true')],
])('a change to %s gives a fresh checkout', async ([, change]) => {
  const workspace = await withSpare();
  change(workspace);
  await workspace.library.prepare('T-2');
  expect(readFileSync(workspace.worktree('T-2', 'project', 'docs/guide.md'), 'utf8')).toBe('one\r\ntwo\r\n');
});

test('another umask gives a fresh checkout', async () => {
  const { project, env, worktree } = await withSpare();
  const command = [process.execPath, BIN, 'prepare', 'T-2'];
  execFileSync('sh', ['-c', 'umask 077; exec "$@"', 'sh', ...command], { cwd: project, env, stdio: 'pipe' });
  expect(statSync(worktree('T-2', 'project', 'docs/guide.md')).mode & 0o777).toBe(0o600);
});

test('files that pass through an unknown filter are never kept', async () => {
  const workspace = await withSpare({ '.gitattributes': 'guide.md filter=stamp\n' }, ({ git }) => {
    git('project', 'config', 'filter.stamp.smudge', 'cat; pwd');
    git('project', 'config', 'filter.stamp.clean', 'head -n 2');
  });
  expect(spareTrees(workspace)).toEqual([]);
});

test.for([
  ['index', (spare) => writeFileSync(join(spare, 'index'), 'not an index, though long enough to be taken for one')],
  ['seal', (spare) => writeFileSync(join(spare, 'seal.json'), '')],
  ['tree', (spare) => rmSync(join(spare, 'tree/src'), { recursive: true })],
])('a spare with a damaged %s still gives a right checkout', async ([, damage]) => {
  const workspace = await withSpare();
  damage(join(spareTrees(workspace)[0], '..'));
  await workspace.library.prepare('T-2');
  expectFresh(workspace, 'T-2');
});

test('spares are made ahead, shown, shared out between processes, bounded and dropped', async () => {
  const workspace = fixture({ products: [], files: { project: FILES } });
  const project = await workspace.open();
  expect(await workspace.json(['prepare', '--spares', 'many'])).toMatchObject({ code: 2 });
  expect(await workspace.json(['prepare', '--spares', '3'])).toMatchObject({ spares: [{ repo: 'project', count: 3 }] });
  expect((await project.doctor()).map(({ detail }) => detail)).toContainEqual(
    expect.stringMatching(/^3 spares, [\d.]+ MB/),
  );
  const made = spareTrees(workspace).map((tree) => identity(join(tree, 'docs/guide.md')));

  const tasks = ['T-1', 'T-2', 'T-3', 'T-4'];
  const inParallel = async (command) => {
    for (const result of await Promise.all(tasks.map((task) => workspace.json([command, task]))))
      expect(result).toMatchObject({ code: 0 });
  };
  await inParallel('prepare');
  const fresh = freshTree(workspace);
  for (const task of tasks) expectFresh(workspace, task, fresh);
  const used = tasks.map((task) => identity(workspace.worktree(task, 'project', 'docs/guide.md')));
  expect(used).toEqual(expect.arrayContaining(made));

  await inParallel('remove');
  expect(spareTrees(workspace)).toHaveLength(2);
  expect((await workspace.cli(['prune', '--spares'])).stdout).toContain('Dropped 2 spares.');
  expect(spareTrees(workspace)).toEqual([]);
});

/** Makes the command kill itself before its nth rename in the spares' workbench. */
const KILL_AT = `
  const fs = require('node:fs');
  let left = Number(process.env.KILL_AT);
  const rename = fs.renameSync;
  fs.renameSync = (from, to) => {
    if (/spares.work/.test(from + ' ' + to) && --left === 0) process.kill(process.pid, 'SIGKILL');
    rename(from, to);
  };
  require('node:module').syncBuiltinESMExports();`;

test.for(['prepare', 'remove'])('a kill at each move of %s leaves a task that can go on', async (command) => {
  const workspace = await withSpare();
  const fresh = freshTree(workspace);
  writeFiles(workspace.root, { 'kill.cjs': KILL_AT });
  const NODE_OPTIONS = `--require ${JSON.stringify(join(workspace.root, 'kill.cjs'))}`;

  let kills = 0;
  for (let signal = 'SIGKILL'; signal; kills += signal ? 1 : 0) {
    const task = `K-${kills}`;
    if (command === 'remove') await workspace.library.prepare(task);
    ({ signal } = await workspace.cli([command, task], { env: { NODE_OPTIONS, KILL_AT: String(kills + 1) } }));
    if (command === 'prepare') {
      await workspace.library.prepare(task);
      expectFresh(workspace, task, fresh);
    }
    if (command === 'prepare' || signal) await workspace.library.remove(task);
    expect(existsSync(workspace.worktree(task))).toBe(false);
  }
  expect(kills).toBeGreaterThan(4);
  await workspace.library.prepare('T-2');
  expectFresh(workspace, 'T-2', fresh);
});
