import { chmodSync, rmSync, statSync, utimesSync } from 'node:fs';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { fixture } from '../support/fixture.js';

test('a list starts no git for an untouched worktree, and misses no edit by hand', async () => {
  const files = { project: { 'src/deep/a.txt': 'one\n', 'dist/kept.js': 'one\n', '.gitignore': 'node_modules\n' } };
  const w = fixture({ products: [], files });
  const gits = [];
  const agent = 'mkdir -p node_modules/x build; echo 1 | tee node_modules/x/y build/new';
  const project = await w.open({ agent, onProgress: ({ text }) => text?.startsWith('git ') && gits.push(text) });
  const inTask = (...path) => w.worktree('T-1', '', ...path);
  const listed = async () =>
    (await project.list({ changes: true }))[0].changes.map(({ path, added }) => `${path} ${added}`);
  await project.prepare('T-1');
  await project.agent('T-1', { prompt: 'Go', provider: 'command' });
  await project.check('T-1');

  writeFiles(inTask(), { 'node_modules/x/z': '' });
  gits.length = 0;
  expect(await listed()).toEqual(['build/new 1']);
  expect(gits).toEqual([]);

  const edits = {
    'src/deep/a.txt 1'() {
      const { mtime } = statSync(inTask('src/deep/a.txt'));
      writeFiles(inTask(), { 'src/deep/a.txt': 'two\n' });
      utimesSync(inTask('src/deep/a.txt'), mtime, mtime);
    },
    'build/new 2': () => writeFiles(inTask(), { 'build/new': '1\n2\n' }),
    'dist/kept.js 0': () => rmSync(inTask('dist/kept.js')),
    'README.md 0': () => chmodSync(inTask('README.md'), 0o755),
    'node_modules/x/y 1': () => w.git(inTask(), 'add', '--force', 'node_modules/x/y'),
  };
  for (const [change, edit] of Object.entries(edits)) {
    edit();
    expect(await listed()).toContain(change);
    await project.check('T-1').catch(() => {});
  }
});
