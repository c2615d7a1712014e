import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { EDIT_ALL, fixture } from '../support/fixture.js';
import { read } from '../support/state.js';
import { BASH, terminal } from './terminal.js';

test('init offers the sibling repos', async () => {
  const w = fixture({ config: false });
  const { type, shows } = terminal(w, BASH);

  type('repoyoke init\n');
  await shows(/1 +app1\n +2 +app2\nWhich/);
  type('2\n');
  await shows(/next: repoyoke/);

  expect((await w.open()).config.repos.map(({ name }) => name)).toEqual(['app2']);
});

test('a run shows its running step live, and leaves only finished lines', async () => {
  const run = `until test -e go; do sleep 0.05; done; ${EDIT_ALL}`;
  const w = fixture({ config: { provider: 'command', plugins: { command: { run } } } });
  const { type, shows, screen } = terminal(w, BASH);

  type('repoyoke run T-1 --prompt Go\n');
  await shows(/[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏] agent/);
  writeFiles(w.worktree('T-1', 'project'), { go: '' });
  await shows(/result: /);

  expect(screen()).toMatch(/✓ setup .*\n✓ agent .*\n✓ check/);
  expect(screen()).not.toMatch(/[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏]/);
});

test('agent without a prompt hands over the terminal, Ctrl-C included, and is guarded', async () => {
  const run = 'trap "echo caught" INT; printf "say: "; until read -r line; do :; done; echo "$line" > .npmrc';
  const w = fixture({ config: { provider: 'command', plugins: { command: { run }, sandbox: false } } });
  await (await w.open()).prepare('T-1');
  const { type, press, shows } = terminal(w, BASH);

  type('repoyoke agent T-1; echo "exit $?"\n');
  await shows(/say:/);
  press('C-c');
  await shows(/caught/);
  type('typed\n');
  await shows(/exit 3/);

  expect(read(w.worktree('T-1', 'project', '.npmrc'))).toBe('typed\n');
});

test.each([
  [BASH, 'source <(repoyoke completion bash)'],
  [['zsh'], 'autoload -U compinit; compinit -u; source <(repoyoke completion zsh)'],
  [['fish', '--no-config'], 'repoyoke completion fish | source'],
])('%s completes a task id', async (shell, load) => {
  const w = fixture();
  await (await w.open()).prepare('login-fix');
  const { type, press, shows, screen } = terminal(w, shell);

  type(`${load}; expr 40 + 2\n`);
  await shows(/^42$/m);
  type('repoyoke status lo');
  press('Tab');
  await shows(/status login-fix/);

  expect(screen()).toContain('repoyoke status login-fix');
});
