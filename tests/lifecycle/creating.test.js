import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { describe, expect, test } from 'vitest';
import { EDIT_ALL, failure, fixture } from '../support/fixture.js';
import { expectNothingLeft, read, REPOS } from '../support/state.js';

const REQUEST = { prompt: 'Do the task', provider: 'command' };

describe('prepare refuses, with nothing made in any repo', () => {
  test.each([
    ['a branch named exec', (w) => w.git('app2', 'branch', 'exec'), 'refused', /app2: the branch exec is in the way/],
    ['a branch below the name', (w) => w.git('app2', 'branch', 'exec/T-1/x'), 'refused', /exec\/T-1\/x is in the way/],
    ['the branch itself', (w) => w.git('project', 'branch', 'exec/T-1'), 'refused', /project: .* already exists/],
    ['a folder that is in use', (w) => writeFiles(w.worktree('T-1', 'app2'), { mine: 'x' }), 'refused', /is in use/],
    ['a repo with no commit', (w) => w.git('app2', 'update-ref', '-d', 'HEAD'), 'refused', /app2: .* has no commit/],
    ['a detached checkout', (w) => w.git('app2', 'switch', '--detach'), 'refused', /is not on a branch/],
    [
      'a missing repo',
      (w) => renameSync(w.repo('app2', '.git'), w.repo('moved')),
      'config',
      /not the top of a git repo/,
    ],
    [
      'one repo listed twice',
      (w) => w.configure({ repos: [{ name: 'me', path: '.' }] }),
      'config',
      /same git repository/,
    ],
    [
      'a mistyped integration branch',
      (w) => w.configure({ integration_branch: 'mian' }),
      'config',
      /Did you mean "main"/,
    ],
    [
      'core.worktree shared between worktrees',
      (w) =>
        [
          ['extensions.worktreeConfig', 'true'],
          ['core.worktree', w.repo('app1')],
        ].map((pair) => w.git('app1', 'config', ...pair)),
      'refused',
      /app1: core.worktree/,
    ],
    [
      'no identity to commit with',
      (w) => writeFiles(w.home, { '.gitconfig': '[user]\nuseConfigOnly = true\n' }),
      'refused',
      /who you are/,
    ],
  ])('%s', async (_name, arrange, kind, message) => {
    const w = fixture();
    arrange(w);
    const refs = w.git('app1', 'for-each-ref');
    const project = await w.open();

    const error = await failure(project.prepare('T-1'));

    expect(error).toMatchObject({ kind, message: expect.stringMatching(message) });
    expect(error.hints).not.toEqual([]);
    expect(w.git('app1', 'for-each-ref')).toBe(refs);
    expect(existsSync(w.worktree('T-1', 'app1'))).toBe(false);
    expect(await project.list({ all: true })).toEqual([]);
  });

  test('an id that is not one safe path segment', async () => {
    const w = fixture({ products: [] });
    const project = await w.open();
    for (const id of ['a..b', 'x.lock', 'a/b', '-x', '.x', 'a b', '', '..', 'a\nb', 'a.', 'a*', 'x'.repeat(300)]) {
      expect((await failure(project.prepare(id))).kind, id).toBe('usage');
    }
    expect(existsSync(w.base)).toBe(false);
  });
});

test('a checkout that fails in one repo is undone in all, and can be resumed', async () => {
  const w = fixture({ files: { app2: { '.gitattributes': 'README.md filter=broken\n' } } });
  w.git('app2', 'config', 'filter.broken.smudge', 'test -e "$HOME/mended" && cat');
  w.git('app2', 'config', 'filter.broken.clean', 'cat');
  w.git('app2', 'config', 'filter.broken.required', 'true');
  const project = await w.open({ agent: EDIT_ALL });

  expect((await failure(project.run('T-1', REQUEST))).message).toMatch(/smudge filter broken failed/);
  expectNothingLeft(w);

  writeFiles(w.home, { mended: '' });
  expect((await project.resume('T-1')).state).toBe('done');
});

test('the branch starts from the branch, not a tag of its name, tracks nothing and runs no hook', async () => {
  const w = fixture({ products: [] });
  w.git('project', 'tag', 'main');
  const tip = w.commit('project', { newer: 'x' });
  w.git('project', 'config', 'branch.autoSetupMerge', 'always');
  writeFiles(w.repo('project', '.git'), { 'hooks/post-checkout': '#!/bin/sh\nexit 3\n', 'config.lock': '' });

  const { repos } = await (await w.open()).prepare('T-1');

  expect(repos[0]).toMatchObject({ base: tip, integration_branch: 'main' });
  expect(w.git('project', 'for-each-ref', '--format=%(upstream)', 'refs/heads/exec')).toBe('');
  expect(w.git('project', 'worktree', 'list', '--porcelain')).toContain('locked repoyoke task T-1');
});

test('a bare product and a sparse one work, and both its checkout and its worktree stay sparse', async () => {
  const w = fixture({ files: { app2: { 'in/a': 'a\n', 'out/b': 'b\n', 'out/c': 'c\n' } } });
  w.git(w.root, 'clone', '--quiet', '--bare', 'app1', 'app1.git');
  w.configure({
    repos: [
      { name: 'app1', path: '../app1.git' },
      { name: 'app2', path: '../app2' },
    ],
  });
  w.git('app2', 'sparse-checkout', 'set', 'in');
  const project = await w.open({
    agent: `${EDIT_ALL}; cd ../app2; test ! -e out && mkdir out && git show HEAD:out/b > out/b; echo more >> out/b`,
  });

  const { changes } = await project.run('T-1', REQUEST);

  expect(changes.map(({ path }) => path)).toEqual(['T-1.txt', 'app1:T-1.txt', 'app2:T-1.txt', 'app2:out/b']);
  expect(w.git('app1.git', 'show', 'main:T-1.txt')).toBe('T-1');
  expect(w.git('app2', 'show', 'main:out/b')).toBe('b\nmore');
  expect(existsSync(w.repo('app2', 'out'))).toBe(false);
  expectNothingLeft(w);
});

test('a product that is a submodule of the project lands in its own checkout', async () => {
  const w = fixture();
  w.git('project', '-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', '../app1', 'lib');
  w.configure({ repos: [{ name: 'lib', path: 'lib' }] });

  await (await w.open({ agent: 'echo x > ../lib/x' })).run('T-1', REQUEST);

  expect(read(w.project, 'lib/x')).toBe('x\n');
  expect(w.git('project/lib', 'status', '--porcelain')).toBe('');
});

test('an LFS repo is refused when git-lfs is missing', async () => {
  const w = fixture({ products: [], files: { project: { 'art/.gitattributes': '*.bin filter=lfs\n' } } });
  w.git('project', 'config', 'filter.lfs.process', 'git-lfs filter-process');
  const git = join(w.git('project', '--exec-path'), 'git');
  writeFiles(w.root, { 'bin/git': `#!/bin/sh\nexec '${git}' "$@"\n` });

  const error = await failure((await w.open({ env: { PATH: join(w.root, 'bin') } })).prepare('T-1'));

  expect(error).toMatchObject({ kind: 'refused', hints: ['Install git-lfs.'] });
});

test("a stale record never acts on the task that has since got its git folder's name", async () => {
  const w = fixture();
  const project = await w.open();
  await project.prepare('T-1');
  rmSync(w.repo('app1', '.git/worktrees/app1'), { recursive: true });
  await project.prepare('T-2');
  writeFiles(w.worktree('T-1', 'app1'), { mine: 'of T-1' });
  const other = w.git('app1', 'rev-parse', 'exec/T-2');

  expect(await failure(project.commit('T-1'))).toMatchObject({ kind: 'refused', reason: 'worktree' });
  expect((await failure(project.remove('T-1'))).kind).toBe('refused');
  await project.remove('T-1', { force: true });

  expect(w.git('app1', 'rev-parse', 'exec/T-2')).toBe(other);
  expect(w.git(w.worktree('T-2', 'app1'), 'status', '--porcelain', '--branch')).toBe('## exec/T-2');
  await project.restore('T-1');
  expect(w.git(w.worktree('T-1', 'app1'), 'status', '--porcelain', '--branch')).toBe('## exec/T-1\n?? mine');
});

test("somebody's half-written worktree entry is reported, and the task goes on once it is gone", async () => {
  const w = fixture();
  const broken = w.repo('app1', '.git/worktrees/other');
  mkdirSync(broken, { recursive: true });
  writeFileSync(join(broken, 'gitdir'), '/nowhere/.git\n');
  writeFileSync(join(broken, 'commondir'), '');
  const project = await w.open({ agent: EDIT_ALL });

  expect((await failure(project.run('T-1', REQUEST))).message).toContain('commondir');

  rmSync(broken, { recursive: true });
  await project.resume('T-1');
  expectNothingLeft(w, REPOS);
});

test("a repo that git distrusts gives git's own error, and safe.directory is left alone", async () => {
  const w = fixture({ products: [] });
  const config = read(w.home, '.gitconfig');

  const error = await failure((await w.open({ env: { GIT_TEST_ASSUME_DIFFERENT_OWNER: '1' } })).prepare('T-1'));

  expect(error.message).toContain('dubious ownership');
  expect(read(w.home, '.gitconfig')).toBe(config);
});

test('a base belongs to one project', async () => {
  const w = fixture();
  await (await w.open()).prepare('T-1');
  writeFiles(w.repo('app1'), { '.repoyokerc': 'worktree_base: ../project.worktrees' });

  const error = await failure((await w.open({ cwd: w.repo('app1') })).prepare('T-2'));

  expect(error).toMatchObject({
    kind: 'config',
    message: expect.stringContaining(`belongs to the project at ${w.project}`),
  });
});

test('a file that is older than its line-ending rule is no change, even when it is written again', async () => {
  const w = fixture({
    products: [],
    files: { project: { 'old.txt': 'a\r\nb\r\n', 'same.txt': 'a\r\n', 'mixed.bat': 'a\r\nb\n' } },
  });
  const crlf = w.git('project', 'rev-parse', 'main:old.txt', 'main:same.txt', 'main:mixed.bat');
  w.commit('project', { '.gitattributes': '* text eol=lf\n*.bat eol=crlf\n' });
  writeFiles(w.project, { '.git/hooks/pre-commit': '#!/bin/sh\ntouch old.txt mixed.bat\n' });
  const project = await w.open({ agent: `printf 'a\\r\\n' > same.txt; touch mixed.bat; echo x > new` });

  const { changes, setup_changes: bySetup } = await project.run('T-1', { provider: 'command', prompt: 'Work' });

  expect([changes.map(({ path }) => path), bySetup]).toEqual([['new'], []]);
  expect(w.git('project', 'rev-parse', 'main:old.txt', 'main:same.txt', 'main:mixed.bat')).toBe(crlf);
});
