import { spawnSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { agentFlags, BIN, fixture } from '../support/fixture.js';
import { expectNothingLeft, filesUnder } from '../support/state.js';

/** Without the capabilities that let root write anywhere. */
function asUser(w, args) {
  const drop = ['--bounding-set', '-all', '--inh-caps', '-all'];
  const command = [process.execPath, BIN, '--json', '--plugin', 'sandbox=false', ...args];
  return JSON.parse(spawnSync('setpriv', [...drop, ...command], { cwd: w.project, env: w.env }).stdout);
}

test('a read-only folder refuses a landing before any repo changes, and never keeps a worktree', () => {
  const w = fixture({ files: { app2: { '.gitignore': 'out/\nbuild/\n', 'lib/a': '', 'src/a': '' } } });
  const agent = `echo x > ../app1/x; cd ../app2; echo x | tee lib/a > src/a
    mkdir -p out/mod build/mod; echo mine | tee out/mod/f > build/mod/f; chmod 555 out/mod build/mod build`;
  chmodSync(w.repo('app2', 'src'), 0o555);

  expect(asUser(w, ['run', 'T-1', ...agentFlags(agent)]).error.message).toContain('cannot be written to: app2:src.');
  expect([w.git('app1', 'ls-files', 'x'), w.git('app2', 'status', '--short')]).toEqual(['', '']);

  chmodSync(w.repo('app2', 'src'), 0o755);
  expect(asUser(w, ['resume', 'T-1']).state).toBe('done');
  expect(Object.values(filesUnder(join(w.base, '.repoyoke/rescued'))).filter((text) => text === 'mine\n')).toHaveLength(
    2,
  );
  expectNothingLeft(w);
});
