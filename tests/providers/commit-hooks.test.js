import { existsSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { fixture } from '../support/fixture.js';
import { read } from '../support/state.js';

// Commit hooks run in a clean room, and the sandbox holds them there.

function withHooks(hooks) {
  const w = fixture({ sandbox: true, products: ['app1'] });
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
    `rm -rf '${w.repo('app1', '.git')}' '${w.worktree('T-1', 'app1')}'`,
    'echo ran; exit 1',
  ];
  await w.json(['prepare', 'T-1']);
  writeFiles(w.worktree('T-1', 'app1'), { 'test.sh': careless.join('\n') });

  const report = await w.json(['resume', 'T-1']);

  expect(report, report.stderr).toMatchObject({ code: 5, findings: [] });
  expect(report.error.message).toMatch(/^ran$/m);
  expect(read(w.worktree('T-1', 'app1', 'README.md'))).toBe('# app1\n');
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

test('hooks share their notes and the message file, as under git commit', async () => {
  const w = withHooks({
    'pre-commit': `echo JIRA-1 > "$(git rev-parse --git-dir)/ticket"

echo task >> "$(git rev-parse --git-common-dir)/hook.log"`,
    'prepare-commit-msg': 'cd "$(git rev-parse --git-dir)"; sed -i "1s/^/$(cat ticket) /" COMMIT_EDITMSG',
    'commit-msg': 'grep -q JIRA-1 "$1"',
  });
  writeFiles(w.repo('app1', '.git'), { 'hook.log': 'user\n' });

  const report = await w.run('T-1', 'echo x > ../app1/x');

  expect(report.code, report.error?.message).toBe(0);
  expect(w.git('app1', 'log', '-1', '--format=%s')).toBe('JIRA-1 Do the task');
  expect(read(w.repo('app1', '.git/hook.log'))).toBe('user\n');
});

test('a hook reads objects that its repo borrows by a relative path', async () => {
  const w = withHooks({ 'pre-commit': 'git log -1 --format=%s > subject 2>&1; git add subject' });
  renameSync(w.repo('app1', '.git/objects'), w.repo('app1', '.git/lender'));
  writeFiles(w.repo('app1', '.git/objects'), { 'info/alternates': '../lender\n' });

  await w.run('T-1', 'echo x > ../app1/x');

  expect(read(w.repo('app1', 'subject'))).toBe('Start\n');
});

test("a hook that stashes a merge's resolution reverts nobody's work", async () => {
  const w = withHooks({});
  await w.run('T-1', 'echo task > ../app1/a', ['--no-merge']);
  w.commit('app1', { a: 'user\n', mine: 'user\n' });
  await w.json(['sync', 'T-1']);
  writeFiles(w.worktree('T-1', 'app1'), { a: 'both\n' });
  writeFiles(w.repo('app1', '.git/hooks'), {
    'pre-commit': '#!/bin/sh\ngit stash --quiet; exit 1',
    'prepare-commit-msg': '#!/bin/sh\ntest "$2" = merge',
  });

  expect(await w.json(['commit', 'T-1'])).toMatchObject({ code: 5 });
  writeFiles(w.repo('app1', '.git/hooks'), { 'pre-commit': '#!/bin/sh\n' });
  expect(await w.json(['resume', 'T-1'])).toMatchObject({ code: 0 });

  expect([read(w.repo('app1', 'a')), read(w.repo('app1', 'mine'))]).toEqual(['both\n', 'user\n']);
});

test('a formatter may undo a whole change, which is kept', async () => {
  const w = withHooks({
    'pre-commit': 'git diff --cached --quiet -- README.md || { git checkout HEAD README.md; exit 1; }',
  });
  const report = await w.run('T-1', 'cd ../app1; echo undone > README.md; echo x > x');

  expect(report).toMatchObject({ code: 0, changes: [{ path: 'app1:x' }] });
  const [, tree] = /app1:README.md.* in tree (\w+)/.exec(report.warnings.join('\n'));
  w.git('app1', 'gc', '--quiet', '--prune=now');
  expect(w.git('app1', 'show', `${tree}:README.md`)).toBe('undone');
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
