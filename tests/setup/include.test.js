import { chmodSync, lstatSync, mkdirSync, readFileSync, readlinkSync, rmdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { fixture } from '../support/fixture.js';

test('ignored files that match are copied, and never committed', async () => {
  const workspace = fixture({
    products: ['app1'],
    files: { app1: { '.gitignore': '.env*\n*.key\nlocal/\nnode_modules/\ndist/\n', 'src/a.js': '' } },
  });
  const copied = [
    '.env',
    'src/.env.local',
    'new/.env',
    'local/deep/設定 *.json',
    'local/...',
    ':(top).key',
    'dist/seed.db',
  ];
  const leftOut = ['.env.production', 'node_modules/dep/.env', 'dist/main.js', 'notes.txt', 'local/.git/config'];
  const rules = ['.env*', '!.env.production', '# a comment', '*.key', 'local/', 'dist/seed.db', 'notes.txt'];
  writeFiles(workspace.repo('app1'), {
    ...Object.fromEntries([...copied, ...leftOut].map((path) => [path, path])),
    'new/untracked.js': '',
    '.worktreeinclude': `\uFEFF${rules.join('\r\n')}\r\n`,
  });
  chmodSync(workspace.repo('app1', '.env'), 0o600);
  mkdirSync(workspace.repo('app1', 'local/unreadable'), 0o300);
  const project = await workspace.open({ agent: 'cd ../app1; echo edited >> .env; echo work > src/a.js' });

  await project.prepare('T-1');
  rmdirSync(workspace.repo('app1', 'local/unreadable'));

  const worktree = workspace.worktree('T-1', 'app1');
  expect(workspace.git(worktree, 'ls-files', '-oz').split('\0').filter(Boolean)).toEqual(copied.toSorted());
  expect(lstatSync(join(worktree, '.env')).mode & 0o777).toBe(0o600);

  await project.resume('T-1', { provider: 'command', prompt: 'Go' });
  expect(workspace.git('app1', 'diff', '--name-only', 'main~', 'main')).toBe('src/a.js');
  expect(readFileSync(workspace.repo('app1', '.env'), 'utf8')).toBe('.env');
});

test("a file that the task's base does not ignore is left out, with a warning", async () => {
  const workspace = fixture({ products: [] });
  writeFiles(workspace.project, { '.gitignore': '.env\n', '.worktreeinclude': '.env\n', '.env': 'TOKEN=1' });

  const { warnings } = await (await workspace.open()).prepare('T-1');

  expect(warnings).toContain('Not copied, because main does not ignore: .env');
  expect(workspace.git(workspace.worktree('T-1'), 'ls-files', '-o')).toBe('');
});

test('no copied link leads out of the worktree', async () => {
  const workspace = fixture({
    products: [],
    files: { project: { '.gitignore': '.env*\n', '.worktreeinclude': '.env*\n' } },
  });
  writeFiles(workspace.root, { 'shared.env': 'SHARED=1', 'project/.env.local': 'LOCAL=1' });
  const links = { '.env': '.env.local', '.env.shared': '../shared.env', '.env.folder': workspace.home };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, workspace.repo('project', name));

  await (await workspace.open()).prepare('T-1');

  const at = (name) => workspace.worktree('T-1', 'project', name);
  expect(readlinkSync(at('.env'))).toBe('.env.local');
  expect(lstatSync(at('.env.shared')).isFile()).toBe(true);
  expect(readFileSync(at('.env.shared'), 'utf8')).toBe('SHARED=1');
  expect(lstatSync(at('.env.folder'), { throwIfNoEntry: false })).toBeUndefined();
});
