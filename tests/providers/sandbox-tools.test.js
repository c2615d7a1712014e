import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { fixture } from '../support/fixture.js';

const boxed = (options) => fixture({ sandbox: true, products: [], ...options });
const expectSuccess = (report) => expect(report, JSON.stringify(report.error)).toMatchObject({ code: 0 });

const CAN_LAYER =
  spawnSync('bwrap', '--ro-bind / / --overlay-src /usr/bin --tmp-overlay /usr/bin true'.split(' ')).status === 0;

test("everyday git works, with LFS and in a partial clone, and changes nothing of the user's", async () => {
  const w = boxed({ files: { project: { 'a.txt': 'first\n', 'b.txt': '', 'c.txt': 'c' } } });
  w.git('project', 'lfs', 'install', '--skip-repo');
  w.commit('project', { 'a.txt': 'later\n', '.gitattributes': '*.bin filter=lfs -text\n', 'x.bin': 'large' });
  renameSync(w.project, w.repo('origin'));
  w.git('origin', 'config', 'uploadpack.allowFilter', 'true');
  w.git(w.root, 'clone', '--quiet', '--filter=blob:none', `file://${w.repo('origin')}`, 'project');
  w.git('project', 'branch', 'other', w.git('project', 'commit-tree', '-p', 'main', '-m', 'Other', 'main^{tree}'));
  const script = `git show HEAD~:a.txt > old.txt; git blame a.txt
git mv b.txt moved.txt; git rm c.txt; git add old.txt
echo more >> x.bin; git status --short; git diff --stat; git restore x.bin; grep -x large x.bin
echo edited > a.txt
for refused in stash 'commit -m Mine' 'branch mine' 'checkout --detach' 'merge --autostash other' \\
  'rebase --autostash other' 'rebase --autostash other' 'rebase --apply --autostash other'
do if git $refused; then exit 1; fi; done
if git status | grep rebas; then exit 1; fi
git config core.editor mine; git config --global core.editor mine`;

  expectSuccess(await w.run('T-1', script));

  expect(w.git('project', 'ls-files', '*.txt').split('\n')).toEqual(['a.txt', 'moved.txt', 'old.txt']);
  expect(['a.txt', 'old.txt'].map((name) => w.git('project', 'show', `main:${name}`))).toEqual(['edited', 'first']);
  expect(w.git('project', 'config', '--list')).not.toContain('mine');
});

test("a partial clone's fetch is served though its request arrives in two parts", async () => {
  const request = String.raw`printf 0017; sleep 0.3; printf 'git-upload-pack /0\000'; sleep 1; printf 0000`;
  const script = `(${request}) | socat -t 30 - TCP:127.0.0.1:11998 | grep -ac refs/heads/main > refs.txt`;

  expectSuccess(await boxed().run('T-1', script));
});

test('PATH leads to whole toolchains, and no longer into the checkout', async () => {
  const w = boxed({ files: { project: { '.gitignore': '.venv' } } });
  writeFiles(w.root, {
    'home/.local/share/tool/1.0/bin/tool': '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../lib/data"',
    'home/.local/share/tool/1.0/lib/data': 'library',
    'home/.local/share/mail/inbox': '',
    'work/bin/mine': '#!/bin/sh\n',
    'work/lib/code': '',
    'work/.git/config': '',
    'work/notes': '',
    'project/.venv/bin/python': '#!/bin/sh\n',
  });
  mkdirSync(join(w.home, '.local/bin'));
  symlinkSync('../share/tool/1.0/bin/tool', join(w.home, '.local/bin/tool'));
  const VIRTUAL_ENV = w.repo('project', '.venv');
  const PATH = [`${VIRTUAL_ENV}/bin`, join(w.home, '.local/bin'), w.repo('work', 'bin'), w.env.PATH].join(':');
  const script = `tool > out.txt; mine; test ! -e ~/.local/share/mail; test ! -e '${w.repo('work', 'notes')}'
case $VIRTUAL_ENV:$PATH in *'${VIRTUAL_ENV}'*) exit 1; esac`;

  expectSuccess(await w.run('T-1', script, [], { env: { PATH, VIRTUAL_ENV } }));

  expect(w.git('project', 'show', 'main:out.txt')).toBe('library');
});

test("a task's caches last for the project's worktrees, and reach neither the user nor a clean room", async () => {
  const w = boxed();
  w.configure({
    setup: { build: 'mkdir -p ~/.cache/pip/deep; test ! -e ~/.cache/pip/deep/agent' },
    validate: ['test ! -e ~/.cache/mine && test ! -e ~/.cache/pip/check && touch ~/.cache/pip/check'],
  });
  writeFiles(w.home, { '.cache/pip/deep/warm': 'original' });
  const first = `${CAN_LAYER ? 'grep original ~/.cache/pip/deep/warm' : 'mkdir -p ~/.cache/pip/deep'}
for file in mine pip/deep/warm pip/deep/agent; do echo changed > ~/.cache/$file; done; touch one.txt`;

  expectSuccess(await w.run('T-1', first));
  expectSuccess(await w.run('T-2', 'cd ~/.cache; cat mine pip/deep/warm pip/deep/agent > "$OLDPWD/two.txt"'));

  expect(w.git('project', 'show', 'main:two.txt')).toBe('changed\nchanged\nchanged');
  expect(readdirSync(join(w.home, '.cache'), { recursive: true })).toEqual(['pip', 'pip/deep', 'pip/deep/warm']);
  expect(readFileSync(join(w.home, '.cache/pip/deep/warm'), 'utf8')).toBe('original');
});

test('a readable home is shown as it is, but for its tokens, and nothing is made in it', async () => {
  const w = boxed({ config: { plugins: { sandbox: { readable: ['~'] } } } });
  writeFiles(w.home, { 'notes.txt': 'notes', '.npmrc': '//npm.example.invalid/:_authToken=made0up0token' });

  expectSuccess(await w.run('T-1', 'cat ~/notes.txt ~/.npmrc > out.txt'));

  expect(w.git('project', 'show', 'main:out.txt')).toBe('notes');
  expect(existsSync(join(w.home, '.config'))).toBe(false);
});
