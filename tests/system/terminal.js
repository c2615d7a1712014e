import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { onTestFinished } from 'vitest';
import { BIN } from '../support/fixture.js';
import { until } from '../support/state.js';

/** A real terminal in the project's checkout, with `repoyoke` on PATH. */
export function terminal(w, shell) {
  writeFiles(w.root, { 'bin/repoyoke': `#!/bin/sh\nexec '${process.execPath}' '${BIN}' "$@"\n`, 'home/.zshrc': '' });
  const env = { ...w.env, PATH: `${w.repo('bin')}:${w.env.PATH}` };
  const tmux = (...args) =>
    execFileSync('tmux', ['-u', '-S', join(w.root, 'tmux'), ...args], { env, encoding: 'utf8' });
  tmux('new-session', '-d', '-x', '120', '-y', '60', '-c', w.project, ...shell);
  let isOpen = true;
  function close() {
    if (isOpen) tmux('kill-server');
    isOpen = false;
  }
  onTestFinished(close);
  const screen = () => tmux('capture-pane', '-p');
  return {
    screen,
    close,
    press: (key) => tmux('send-keys', key),
    type: (text) => tmux('send-keys', '-l', text),
    shows: (pattern) => until(() => pattern.test(screen())),
  };
}

export const BASH = ['bash', '--norc', '--noprofile'];
