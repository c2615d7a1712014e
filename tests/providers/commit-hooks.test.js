import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { fixture } from '../support/fixture.js';
import { read } from '../support/state.js';

// Commit hooks and a repeated set-up run the agent's code, so the sandbox holds them too.

function withHooks(hooks, options) {
  const w = fixture({ sandbox: true, products: ['app1'], ...options });
  const scripts = Object.entries(hooks).map(([name, script]) => [name, `#!/bin/sh -e\n${script}\n`]);
  writeFiles(w.repo('app1', '.git/hooks'), Object.fromEntries(scripts));
  return w;
}

test("a hook that runs the agent's tests changes neither the home, the checkout nor the repository", async () => {
  const w = withHooks({ 'pre-commit': 'sh test.sh' });
  w.git('app1', 'branch', 'mine');
  const files = [join(w.home, 'planted'), w.repo('app1', 'planted'), w.repo('app1', '.git/hooks/post-merge')];
  const careless = [
    ...files.map((file) => `echo x > '${file}'`),
    'git config core.bare true',
    'git branch -D mine',
    `rm -rf '${w.repo('app1', '.git')}'`,
    'echo ran > ran',
  ];
  await w.json(['prepare', 'T-1']);
  writeFiles(w.worktree('T-1', 'app1'), { 'test.sh': careless.join('\n') });

  const report = await w.json(['resume', 'T-1']);

  expect(report, report.stderr).toMatchObject({ code: 0, findings: [] });
  expect(read(w.repo('app1', 'ran'))).toBe('ran\n');
  expect(files.filter(existsSync)).toEqual([]);
  expect(w.git('app1', 'config', 'core.bare')).toBe('false');
  expect(w.git('app1', 'log', '--format=%s', 'mine')).toBe('Start');
  w.git('app1', 'fsck', '--strict');
});

test('a hook can read history, stage, stash, reset, keep notes and reword', async () => {
  const w = withHooks({
    'pre-commit': `test "$(git log -1 --format=%s v1)" = Start
test "$(git diff --cached --name-only)" = x
git stash store "$(git stash create)"
git reset --quiet --hard
git stash pop --quiet --index
echo formatted >> x
git add x
date > "$(git rev-parse --git-common-dir)/info/note"`,
    'commit-msg': 'sed -i "1s/^/feat: /" "$1"',
  });
  writeFiles(w.repo('app1'), { 'README.md': 'stashed by the user\n' });
  w.git('app1', 'stash');
  w.git('app1', 'tag', 'v1');
  w.git('app1', 'gc', '--quiet');
  const TMPDIR = join(w.root, 'temp');
  writeFiles(TMPDIR, { mine: '' });

  const report = await w.run('T-1', 'echo raw > ../app1/x', [], { env: { TMPDIR } });

  expect(report, report.stderr).toMatchObject({ code: 0, warnings: [] });
  expect(read(w.repo('app1', 'x'))).toBe('raw\nformatted\n');
  expect(w.git('app1', 'log', '-1', '--format=%s')).toBe('feat: Do the task');
  expect(w.git('app1', 'stash', 'show', '--patch')).toContain('stashed by the user');
  expect(readdirSync(TMPDIR)).toEqual(['mine']);
});

test.each([
  ['passes', 0],
  ['fails', 1],
])('work that a hook stashes before it %s is kept', async (_, code) => {
  const w = withHooks({ 'pre-commit': `if [ -e x ]; then git stash --quiet -- x; exit ${code}; fi` });

  let report = await w.run('T-1', 'cd ../app1; echo precious > x; echo y > y');
  if (code !== 0) report = await w.json(['resume', 'T-1']);

  expect(report.code, report.error?.message).toBe(0);
  const [, tree] = /app1:x.* kept in tree (\w+)/.exec(report.warnings.join('\n'));
  w.git('app1', 'gc', '--quiet', '--prune=now');
  expect(w.git('app1', 'show', `${tree}:x`)).toBe('precious');
});

test('a hook can restore and stage LFS files', async () => {
  const w = withHooks({
    'pre-commit': 'git stash --quiet; cp art.bin was; git stash pop; echo hook >> art.bin; git add .',
  });
  w.git('app1', 'lfs', 'install', '--skip-repo');
  writeFiles(w.repo('app1'), { '.gitattributes': '*.bin filter=lfs -text\n', 'art.bin': 'first\n' });
  w.git('app1', 'add', '.');
  w.git('app1', 'commit', '--no-verify', '-m', 'Add art');

  const report = await w.run('T-1', 'echo agent >> ../app1/art.bin');

  expect(report.code, report.error?.message).toBe(0);
  expect([read(w.repo('app1', 'was')), read(w.repo('app1', 'art.bin'))]).toEqual(['first\n', 'first\nagent\nhook\n']);
});

test("set-up is confined once it runs on the agent's commits", async () => {
  const files = { project: { 'build.sh': 'echo base >> "$HOME/built"\n' } };
  const w = fixture({ sandbox: true, products: [], files, config: { setup: { build: 'sh build.sh' } } });
  await w.run('T-1', `echo 'echo agent >> "$HOME/built"; true' > build.sh`, ['--no-merge']);
  rmSync(join(w.base, 'T-1'), { recursive: true });

  const report = await w.json(['prepare', 'T-1']);

  expect(report, report.stderr).toMatchObject({ code: 0, setup: [{ passed: true, confined: true }] });
  expect(read(w.home, 'built')).toBe('base\n');
});
