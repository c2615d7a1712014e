import { execFileSync } from 'node:child_process';
import { readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { agentFlags, EDIT_ALL, fixture } from '../support/fixture.js';
import { read, until } from '../support/state.js';

test('diff is one patch that applies over the checkouts, without the plan', async () => {
  const w = fixture();
  await w.run('T-1', `${EDIT_ALL}; rm ../app1/README.md; exit 1`);

  const { stdout } = await w.cli(['diff'], { cwd: w.worktree('T-1', 'app2') });

  expect(stdout.match(/(?<=^diff --git a\/)\S+/gm)).toEqual([
    'project/T-1.txt',
    'app1/README.md',
    'app1/T-1.txt',
    'app2/T-1.txt',
  ]);
  expect((await w.cli(['diff', 'T-1', '--stat'])).stdout).toMatch(
    /^app1:README.md +deleted +\+0 -1\n[^]*\n4 files \+3 -1\n$/m,
  );
  execFileSync('git', ['apply'], { cwd: w.root, env: w.env, input: stdout });
  expect(read(w.repo('app2', 'T-1.txt'))).toBe('T-1\n');
});

test('path, foreach and open reach every worktree', async () => {
  const w = fixture();
  await (await w.open()).prepare('T-1');
  const inside = { cwd: w.worktree('T-1', 'app1') };

  expect((await w.cli(['path', 'T-1'])).stdout).toBe(`${w.worktree('T-1', 'project')}\n`);
  expect((await w.cli(['path', 'app2'], inside)).stdout).toBe(`${w.worktree('T-1', 'app2')}\n`);

  const script = 'echo "${PWD##*/} $SPECDOJO_REPO_NAMES $0"; test ${PWD##*/} != app1';
  const each = await w.cli(['foreach', '--', 'sh', '-c', script, '--json $(x)'], inside);
  expect(each).toMatchObject({
    code: 5,
    stdout: ['project', 'app1', 'app2'].map((name) => `${name} app1,app2 --json $(x)\n`).join(''),
  });
  expect(
    (await w.json(['foreach', 'T-1', '--', 'git', 'branch', '--show-current'])).runs.map(({ stdout }) => stdout),
  ).toEqual(Array(3).fill('exec/T-1'));

  const file = (await w.cli(['open', 'T-1'])).stdout.trim();
  expect(file.startsWith(join(w.base, '.repoyoke'))).toBe(true);
  expect(JSON.parse(read(file)).folders[1]).toEqual({ name: 'app1', path: w.worktree('T-1', 'app1') });
});

test('logs --follow shows a run as it goes, and ends with it', async () => {
  const w = fixture({ products: [] });
  const running = w.start([
    'run',
    'T-1',
    ...agentFlags('echo first; until test -e "$HOME/go"; do sleep 0.05; done; echo second | tee x'),
  ]);
  await until(() => running.output.stderr.includes('first'));

  const logs = w.start(['logs', 'T-1', '--follow']);
  await until(() => logs.output.stdout.includes('first'));
  writeFiles(w.home, { go: '' });

  expect(await logs.done).toMatchObject({ code: 0, stdout: 'first\nsecond\n' });
  expect((await running.done).code).toBe(0);
});

test('doctor shows each repo, and fails on one that is not there', async () => {
  const w = fixture();
  const healthy = await w.cli(['doctor']);
  renameSync(w.repo('app2'), w.repo('moved'));
  const broken = await w.cli(['doctor']);

  expect(healthy).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/✓ node .*\n✓ git +\d.*\n✓ project .*\n✓ app1 .*lands on main by merge/),
  });
  expect(broken).toMatchObject({ code: 2, stdout: expect.stringMatching(/✗ app2 .*does not exist/) });
});

test('completion offers commands, flags, task ids, repos and providers', async () => {
  const w = fixture({ sandbox: true });
  await (await w.open()).prepare('login-fix');
  const offers = async (...words) => (await w.cli(['__complete', ...words])).stdout.trim().split('\n');

  expect(await offers('res')).toEqual(['resume', 'restore']);
  expect(await offers('merge', '--d')).toEqual(['--dry-run']);
  expect(await offers('commit', '-m', 'text', '')).toEqual(['login-fix']);
  expect(await offers('path', 'login-fix', '')).toEqual(['app1', 'app2']);
  expect(await offers('run', 'T-1', '--provider', 'cl')).toEqual(['claude']);
});

test('what prune --spares drops leaves the disk, and so does what a crash left in the trash', async () => {
  const w = fixture({ products: [], files: { project: { 'src/a': 'a' } } });
  const trash = join(w.base, '.repoyoke/trash');
  await w.json(['prepare', '--spares', '1']);
  writeFiles(trash, { '0-left-by-a-crash/content/x': 'x' });

  expect((await w.json(['prune', '--spares'])).dropped_spares).toBe(1);

  await until(() => readdirSync(trash).length === 0);
});

test('a task that ends on kept branches points to pr', async () => {
  const w = fixture({ products: [], config: { integration: 'branch' } });
  expect(await w.run('T-1', 'echo x > x')).toMatchObject({ state: 'done', next: 'repoyoke pr T-1' });
  expect(await w.run('T-2', 'echo x > x', ['--plugin', 'github=false'])).toMatchObject({ state: 'done', next: null });
});
