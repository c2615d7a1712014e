import { existsSync, rmSync } from 'node:fs';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { failure, fixture } from '../support/fixture.js';
import { expectNothingLeft, read } from '../support/state.js';

const REQUEST = { provider: 'command', prompt: 'Work' };

test("worktree and room get the checkout's submodules, with no network, and those that it lacks stay empty", async () => {
  const validate = ['test -f lib/inner/README.md && test ! -e unused/README.md && git status --short'];
  const w = fixture({ products: ['lib', 'inner'] });
  const add = (repo, from, path) => {
    w.git(
      repo,
      '-c',
      'protocol.file.allow=always',
      'submodule',
      '--quiet',
      'add',
      '--name',
      `named-${path}`,
      from,
      path,
    );
    w.git(repo, 'commit', '--quiet', '--message', 'Add a submodule');
  };
  add('lib', '../inner', 'inner');
  add('project', '../lib', 'lib');
  w.git('project', '-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'update', '--init', '--recursive');
  add('project', '../inner', 'unused');
  w.git('project', 'submodule', '--quiet', 'deinit', 'unused');
  for (const upstream of ['lib', 'inner']) rmSync(w.repo(upstream), { recursive: true });
  w.commit('project', { 'repoyoke.config.json': JSON.stringify({ validate }) });
  const project = await w.open({
    agent: 'git submodule status --recursive lib > seen; cat lib/inner/README.md >> seen',
  });

  const { state, warnings } = await project.run('T-1', REQUEST);

  expect([state, warnings.filter((text) => !text.includes('confined'))]).toEqual(['done', []]);
  expect(read(w.project, 'seen')).toMatch(/^ \w+ lib .*\n.\w+ lib\/inner.*\n# inner\n$/);
  expectNothingLeft(w, ['project']);
});

test("a room's submodules are all checked out before any repo's set-up could tamper with them", async () => {
  const w = fixture({ products: ['lib'], config: { validate: ['true'] } });
  w.git('project', '-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', '../lib', 'vendored');
  w.git('project', 'commit', '--quiet', '--message', 'Add a submodule');
  const found = new Set();
  const look = ({ site }) =>
    void found.add(existsSync(`${site.checkouts.find(({ name }) => name === 'project').path}/vendored/README.md`));
  const apply = (hooks) => hooks.setupRoom.tap({ name: 'spy', stage: -149 }, look);
  const project = await w.open({ agent: 'echo x > work.txt', plugins: [{ name: 'spy', apiVersion: 1, apply }] });

  await project.run('T-1', REQUEST);

  expect([...found]).toEqual([true]);
});

test('the post-checkout hook runs once in a worktree and again in the room, and its failure only warns', async () => {
  const w = fixture({
    products: [],
    files: { project: { '.gitignore': '.env\n' } },
    config: { validate: ['test -s .env'], setup: { install: 'test -e "$HOME/mended"' } },
  });
  writeFiles(w.project, { '.git/hooks/post-checkout': '#!/bin/sh\necho "$@" >> .env; echo no luck; exit 1\n' });
  const project = await w.open({ agent: 'cp .env seen' });
  await failure(project.prepare('T-1'));
  writeFiles(w.home, { mended: '' });
  const base = w.git('project', 'rev-parse', 'main');

  const { warnings } = await project.resume('T-1', REQUEST);

  expect(read(w.project, 'seen')).toBe(`${'0'.repeat(40)} ${base} 1\n`);
  expect(warnings.join()).toMatch(/post-checkout hook of project failed.*no luck/);
});

test('a sparse, blobless clone stays small, and nothing that is left out counts as deleted', async () => {
  const files = { 'in/a': 'a\n', 'more/b': 'b\n', 'more/c': 'c\n', 'huge/data': 'unwanted\n', 'far/d': 'd\n' };
  const w = fixture({ products: ['up'], files: { up: files } });
  w.git('up', 'config', 'uploadpack.allowFilter', 'true');
  w.git(w.root, 'clone', '--quiet', '--filter=blob:none', '--sparse', `file://${w.repo('up')}`, 'app');
  w.git('app', 'sparse-checkout', 'set', 'in');
  w.configure({ repos: [{ name: 'app', path: '../app', validate: ['test ! -e huge && grep -q mine more/b'] }] });
  const project = await w.open();
  await project.prepare('T-1');
  const tree = w.worktree('T-1', 'app');

  w.git(tree, 'sparse-checkout', 'set', 'more');
  writeFiles(tree, { 'more/b': 'mine\n', 'outside/new': 'mine\n' });
  rmSync(`${tree}/more/c`);
  await project.commit('T-1', { message: 'Work' });
  w.git(tree, 'sparse-checkout', 'set', 'in');
  w.git('app', 'sparse-checkout', 'add', 'far');
  w.commit('app', { 'far/d': 'moved on\n' });
  await project.sync('T-1');
  const before = w.git('app', 'rev-parse', 'main');
  await project.resume('T-1');

  expect(w.git('app', 'diff', '--name-status', before, 'main')).toBe('M\tmore/b\nD\tmore/c\nA\toutside/new');
  expect(w.git('app', 'rev-list', '--objects', '--missing=print', 'main')).toContain(
    `?${w.git('up', 'rev-parse', 'main:huge/data')}`,
  );
  expect(existsSync(tree)).toBe(false);
});
