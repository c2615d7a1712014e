import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { fixture } from '../support/fixture.js';
import { gitWrapper } from '../support/git-wrapper.js';
import { until } from '../support/state.js';
import { BASH, terminal } from './terminal.js';

/** `guarded` is blocked at once. Any other task prints a long line that would clear the screen, and waits. */
const AGENT = `if test $REPOYOKE_TASK = guarded; then echo x > .npmrc; exit; fi
  printf 'first\\n\\033[2Jthinking %0200d\\n' 0; until test -e "$HOME/go"; do sleep 0.05; done; echo x > x`;

function scene() {
  const plugins = { command: { run: AGENT }, sandbox: false };
  const validate = ['until test -e "$HOME/pass"; do sleep 0.05; done'];
  return fixture({ products: [], config: { provider: 'command', validate, plugins } });
}

test('the watch screen follows each task in place, has those that need a person on top, and starts no git', async () => {
  const w = scene();
  await w.json(['run', 'busy', '--prompt', 'Go', '--detach']);
  const spy = gitWrapper(w, 'touch "$HOME/git-ran"');
  const { type, press, shows, screen } = terminal({ ...w, env: { ...w.env, ...spy } }, BASH);

  type('repoyoke status --watch; echo "exit $?"\n');
  await shows(/^busy +running +agent +\d+s +- +thinking 0*…$/m);
  await w.json(['run', 'guarded', '--prompt', 'Go']);
  await shows(/^TASK .*\nguarded +blocked +check .* \.npmrc: .*\nbusy +running .*\n1 waiting for you, 1 running$/m);
  writeFiles(w.home, { go: '' });
  await shows(/^busy +running +validate .* until test/m);
  writeFiles(w.home, { pass: '' });
  await shows(/^busy +done .* Go\n1 waiting for you, 1 finished$/m);

  expect(screen().match(/TASK +STATE/g)).toHaveLength(1);
  expect(screen()).toContain('repoyoke status --watch');
  expect(existsSync(join(w.home, 'git-ran'))).toBe(false);
  press('C-c');
  type('expr 40 + 2\n');
  await shows(/^42$/m);
});

test('a detached task goes on once its terminal is closed', async () => {
  const w = scene();
  const { type, shows, close } = terminal(w, BASH);

  type('repoyoke run T-1 --prompt Go --detach\n');
  await shows(/T-1 running in the background[^]*next: repoyoke wait T-1/);
  await until(async () => (await w.cli(['logs', 'T-1'])).stdout.includes('thinking'));
  close();
  writeFiles(w.home, { go: '', pass: '' });

  expect(await w.json(['wait', 'T-1'])).toMatchObject({ code: 0, state: 'done' });
});
