import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { agentFlags, fixture } from '../support/fixture.js';
import { isRunning, read, until } from '../support/state.js';

/** Works, starts a child, and waits to be stopped. On a second run it finishes. */
const WAITS = `test ! -e "$HOME/pids" || exit 0
  trap 'echo cleaned > cleaned; exit 0' TERM
  echo work > work; sleep 600 & echo "$$ $!" > "$HOME/started"; mv "$HOME/started" "$HOME/pids"; wait`;

async function startWaiting(w, script = WAITS) {
  const command = w.start(['--json', 'run', 'T-1', ...agentFlags(script)]);
  await until(() => existsSync(join(w.home, 'pids')));
  const result = async () => {
    const { code, stdout } = await command.done;
    return { code, ...JSON.parse(stdout) };
  };
  return { ...command, result, pids: read(w.home, 'pids').trim().split(' ').map(Number) };
}

test('Ctrl-C ends the whole group with SIGTERM first, and the guards still run', async () => {
  const w = fixture({ products: [] });
  const { child, result, pids } = await startWaiting(w, `echo x > .npmrc; ${WAITS}`);

  child.kill('SIGINT');

  expect(await result()).toMatchObject({
    code: 3,
    findings: [{ id: '.npmrc' }],
    agent_runs: [{ failure: { kind: 'interrupted' } }],
  });
  expect(pids.filter(isRunning)).toEqual([]);
  expect(read(w.worktree('T-1', 'project', 'cleaned'))).toBe('cleaned\n');
});

test('a timeout is a failure of the agent, and resume runs it again', async () => {
  const w = fixture({ products: [] });

  const timedOut = await w.run('T-1', 'test -e "$HOME/quick" || sleep 600; echo x > x', ['--timeout', '200ms']);
  writeFiles(w.home, { quick: '' });

  expect(timedOut).toMatchObject({ code: 4, state: 'failed', step: 'agent', error: { reason: 'timeout' } });
  expect(await w.json(['resume', 'T-1', '--timeout', '5m'])).toMatchObject({ code: 0, state: 'done' });
});

test('a running task is busy, and release stops its agent', async () => {
  const w = fixture({ products: [] });
  const { result, pids } = await startWaiting(w);

  expect((await w.json(['status', 'T-1'])).state).toBe('running');
  expect(await w.json(['remove', 'T-1', '--force'])).toMatchObject({ code: 7, error: { reason: 'busy' } });
  expect(await w.json(['release', 'T-1'])).toMatchObject({ code: 0, state: 'released' });

  expect(await result()).toMatchObject({ code: 4, error: { reason: 'interrupted' } });
  expect(pids.filter(isRunning)).toEqual([]);
  expect(w.git('project', 'ls-files')).not.toContain('work');
  expect(read(w.worktree('T-1', 'project', 'work'))).toBe('work\n');
});

test("a dead holder's task reads as failed, and the next command stops its agent", async () => {
  const w = fixture({ products: [] });
  const { child, done, pids } = await startWaiting(w);

  child.kill('SIGKILL');
  await done;

  expect(pids.filter(isRunning)).toEqual(pids);
  expect((await w.json(['status', 'T-1'])).state).toBe('failed');
  expect((await w.json(['resume', 'T-1'])).state).toBe('done');
  expect(pids.filter(isRunning)).toEqual([]);
  expect(read(w.project, 'work')).toBe('work\n');
});

test('what the agent leaves running is ended before the check, even outside its group', async () => {
  const w = fixture({ products: [] });
  const leaveGroup = process.platform === 'linux' ? 'setsid' : '';
  const script = `${leaveGroup} sh -c 'echo $$ > "$HOME/pid"; while :; do echo x >> log; sleep 0.01; done' &
    until test -s log; do sleep 0.01; done`;

  expect((await w.run('T-1', script)).code).toBe(0);

  expect(isRunning(Number(read(w.home, 'pid')))).toBe(false);
  expect(existsSync(join(w.base, 'T-1'))).toBe(false);
});

test('memory and the log stay flat under an agent that prints 100 MB without a newline', async () => {
  const w = fixture({ products: [] });
  const env = { NODE_OPTIONS: '--max-old-space-size=64' };

  const result = await w.run('T-1', `head -c 100000000 /dev/zero | tr '\\0' x; echo; echo done; echo x > x`, [], {
    env,
  });

  expect(result.code).toBe(0);
  const { log } = result.agent_runs[0];
  expect(statSync(log).size + statSync(`${log}.1`).size).toBeLessThan(35_000_000);
  expect(result.agent_runs[0].final_message).toMatch(/^x{800}…\ndone$/);
});

test('a second Ctrl-C takes an agent that ignores the first along', async () => {
  const w = fixture({ products: [] });
  const { child, output, done, pids } = await startWaiting(w, WAITS.replace(/trap .* TERM/, "trap '' TERM"));
  child.kill('SIGINT');
  await until(() => output.stderr.includes('A second Ctrl-C'));

  child.kill('SIGINT');

  await done;
  await until(() => !pids.some(isRunning));
  expect(read(w.worktree('T-1', 'project'), 'work')).toBe('work\n');
});

test('the timeout stops a validation too', async () => {
  const w = fixture({ products: [], config: { validate: ["trap 'exit 0' TERM; sleep 600 & wait"] } });
  await w.run('T-1', 'echo x > x', ['--no-merge', '--timeout', '1s']);
  expect(await w.json(['check', 'T-1'])).toMatchObject({
    code: 5,
    validations: [{ passed: false, output: expect.stringContaining('stopped after 1 s') }],
  });
});
