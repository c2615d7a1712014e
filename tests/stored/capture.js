// Saves what a released repoyoke stores, in each situation that a later one must be able to take over:
//   node tests/stored/capture.js <the release's bin.cjs> tests/stored/format-<n>
// It needs bubblewrap. A format's files are captured once, and never change.
import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createWorkspace, writeFiles } from 'repoyoke/testing';
import { gitWrapper } from '../support/git-wrapper.js';
import { saveWorkspace } from './archive.js';

const [bin, folder] = process.argv.slice(2);
const EDIT = 'for repo in . ../app1 ../app2; do echo work >> "$repo/README.md"; echo new > "$repo/new.txt"; done';
const EDIT_MANIFEST = `${EDIT}; echo '{"name":"changed"}' > ../app1/package.json`;

const SITUATIONS = {
  finished: ({ run }) => run(EDIT),
  committed: ({ run }) => run(EDIT, ['--no-merge']),
  'blocked-by-file': ({ run }) => run(EDIT_MANIFEST),
  'blocked-by-git-state': ({ run }) =>
    run(`${EDIT}; git -C ../app1 switch --quiet --create elsewhere`, ['--plugin', 'sandbox=false']),
  accepted({ run, cli }) {
    run(EDIT_MANIFEST);
    cli(['accept', 'T-1', 'app1:package.json', '--reason', 'agreed']);
  },
  discarded({ run, cli }) {
    run(`${EDIT_MANIFEST}; echo by hand > ../app1/.env`);
    cli(['remove', 'T-1', '--force']);
  },
  'killed-in-hook'({ w, run }) {
    const hook = '#!/bin/sh\n[ -e "$HOME/stash" ] || exit 0\ngit stash --quiet\nsleep 6\n';
    writeFiles(w.root, { 'app1/.git/hooks/pre-commit': hook, 'home/stash': '' });
    run(EDIT, [], { timeout: 4000, killSignal: 'SIGKILL', env: { ...w.env, TMPDIR: w.root } });
    rmSync(join(w.home, 'stash'));
    return sleep(6000);
  },
  'landed-in-part'({ w, run }) {
    const env = gitWrapper(w, `case "$1 $PWD" in "merge ${w.repo('app2')}") kill -9 $PPID; exit 1;; esac`);
    run(EDIT, [], { env: { ...w.env, ...env, TMPDIR: w.root } });
    rmSync(join(w.root, 'wrapper'), { recursive: true });
  },
};

for (const [name, bringAbout] of Object.entries(SITUATIONS)) {
  const repos = [
    { name: 'app1', path: '../app1', validate: ['test -f README.md'] },
    { name: 'app2', path: '../app2' },
  ];
  const w = createWorkspace({ config: { repos }, files: { app1: { 'package.json': '{}\n', '.gitignore': '.env\n' } } });
  const cli = (args, options) =>
    spawnSync(process.execPath, [bin, ...args], { cwd: w.project, env: w.env, ...options });
  const run = (script, flags = [], options) => {
    const agent = ['--provider', 'command', '--plugin', `command=${JSON.stringify({ run: script })}`];
    cli(['run', 'T-1', ...agent, '--prompt', 'Do the task', ...flags], options);
  };
  await bringAbout({ w, cli, run });
  // The trash is emptied in the background.
  await sleep(500);
  saveWorkspace(w.root, join(folder, `${name}.jsonl`));
  w.dispose();
}
