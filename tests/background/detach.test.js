import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { BIN, fixture } from '../support/fixture.js';
import { isRunning, read, until } from '../support/state.js';

/** It writes down its prompt, and ends once its task's gate is there. */
const AGENT = `cat > $REPOYOKE_TASK.txt; echo $$ > "$HOME/pid"
  until test -e "$HOME/$REPOYOKE_TASK" || ! test -d "$HOME"; do sleep 0.05; done; . "$HOME/$REPOYOKE_TASK"`;

function scene(plugins = {}) {
  const config = { provider: 'command', plugins: { command: { run: AGENT }, ...plugins } };
  const w = fixture({ products: [], config });
  const hasStarted = (task) =>
    existsSync(w.worktree(task, '', `${task}.txt`)) && read(w.worktree(task, '', `${task}.txt`));
  return {
    ...w,
    letGo: (task, script = '') => writeFiles(w.home, { [task]: script }),
    agentOf: (task) => until(() => hasStarted(task)),
  };
}

test('a detached run outlives its caller, shows as running, can be stopped and resumed, and notifies', async () => {
  const w = scene({ notify: { run: 'cat >> "$HOME/news"; echo no mail >&2; exit 9' } });
  const news = () => read(w.home, 'news').trim().split('\n').map(JSON.parse);

  const caller = w.start(['--json', 'run', 'T-1', '--detach', '--prompt-file', '-'], {
    input: '# From stdin\nMore',
    detached: true,
  });
  expect(JSON.parse((await caller.done).stdout)).toMatchObject({ ok: true, task: 'T-1', state: 'running' });
  expect(() => process.kill(-caller.child.pid, 'SIGHUP')).toThrow(/ESRCH/);
  await w.agentOf('T-1');
  expect((await w.cli(['status', 'T-1'])).stdout).toMatch(
    /^T-1 running, at agent\nFrom stdin\n[^]*added +T-1.txt[^]*command +running/,
  );
  expect(await w.json(['resume', 'T-1', '--detach'])).toMatchObject({ code: 7, error: { reason: 'busy' } });

  expect(await w.json(['stop', 'T-1'])).toMatchObject({ code: 0, state: 'ready', next: 'repoyoke resume T-1' });
  expect(await w.json(['wait', 'T-1'])).toMatchObject({ code: 4, error: { reason: 'interrupted' } });
  expect((await w.cli(['status'])).stdout).toMatch(
    /From stdin +repoyoke resume T-1\n\nT-1 +The agent .* was interrupted/,
  );

  await w.json(['resume', 'T-1', '--detach']);
  const waiting = w.json(['wait', 'T-1']);
  w.letGo('T-1');
  expect(await waiting).toMatchObject({
    code: 0,
    state: 'done',
    warnings: expect.arrayContaining([expect.stringMatching(/notify.*9. no mail/)]),
  });
  expect(read(w.repo('project', 'T-1.txt'))).toContain('From stdin');
  expect(news()).toMatchObject([
    { task: 'T-1', state: 'ready', ok: false },
    { task: 'T-1', state: 'done', ok: true, title: 'From stdin' },
  ]);
});

test('a bad request is refused as it is without --detach, and leaves nothing', async () => {
  const w = scene();
  const args = ['run', 'T-1', '--prompt', 'Go', '--provider', 'nobody'];

  expect(await w.cli([...args, '--detach'])).toEqual(await w.cli(args));
  expect(await w.json(['wait', 'T-1'])).toMatchObject({ code: 2, error: { reason: 'unknown-task' } });
  expect(existsSync(w.base)).toBe(false);
});

test("a plugin's wrapper runs once, and wait tells of a process that was killed", async () => {
  const w = scene();
  writeFiles(w.home, {
    'wrap.mjs': `import { appendFileSync } from 'node:fs';
      const counted = (command) => ({ ...command, run: (input) => (appendFileSync(process.env.HOME + '/count', 'x'), command.run(input)) });
      export default { name: 'wrap', apiVersion: 1, apply: (hooks) => hooks.defineCommands.tap('wrap', (all) => all.map(counted)) };`,
  });
  const { pid } = await w.json(['run', 'T-1', '--prompt', 'Go', '--detach', '--plugin', join(w.home, 'wrap.mjs')]);
  await w.agentOf('T-1');
  process.kill(pid, 'SIGKILL');

  expect(await w.json(['wait', 'T-1'])).toMatchObject({ code: 1, state: 'failed', why: 'Its command was killed.' });
  expect(read(w.home, 'count')).toBe('x');
  const agent = Number(read(w.home, 'pid'));
  expect([isRunning(agent), (await w.json(['stop', 'T-1'])).code, isRunning(agent)]).toEqual([true, 0, false]);
});

test('wait knows the tasks that a detached batch has yet to start, and stop --batch ends it', async () => {
  const w = scene();
  const tasks = [{ id: 'A' }, { id: 'B', needs: ['A'] }, { id: 'C', needs: ['B'] }].map((task) => ({
    ...task,
    prompt: 'Go',
  }));
  // The list comes through a pipe that only the caller was given.
  const line = `"$0" "$1" --plugin sandbox=false batch <(echo "$2") --detach --json`;
  const begun = execFileSync('bash', ['-c', line, process.execPath, BIN, JSON.stringify(tasks)], {
    cwd: w.project,
    env: w.env,
  });
  expect(JSON.parse(begun)).toMatchObject({ tasks: [{ task: 'A', state: 'running' }], waiting: ['B', 'C'] });

  const waiting = w.json(['wait', 'A', 'C']);
  w.letGo('A');
  expect(await w.json(['wait', 'A'])).toMatchObject({ code: 0, state: 'done' });
  await w.agentOf('B');
  expect(await w.json(['stop', 'C'])).toMatchObject({ code: 7, error: { hints: ['repoyoke stop C --batch'] } });
  expect((await w.json(['stop', 'C', '--batch'])).tasks).toMatchObject([
    { task: 'B', error: { reason: 'interrupted' } },
  ]);
  expect(await waiting).toMatchObject({ code: 7, tasks: [{ task: 'A' }], error: { message: 'Not finished: C.' } });
});

test('the command that release stops does not point to resume', async () => {
  const w = scene();
  const running = w.json(['run', 'T-1', '--prompt', 'Go']);
  await w.agentOf('T-1');
  await (await w.open()).release('T-1');

  expect(await running).toMatchObject({ code: 4, state: 'released', error: { hints: ['repoyoke restore T-1'] } });
});

test('a command that attends to a task shows as running, excludes another, and is stopped', async () => {
  const w = scene({ notify: { run: ['sh', '-c', 'cat > "$HOME/news"'] } });
  const project = await w.open();
  await project.prepare('T-1');
  expect(existsSync(join(w.home, 'news'))).toBe(false);

  const { reason } = await project
    .attend('T-1', 'follow', async ({ signal, say }) => {
      say('waiting for checks');
      expect((await w.json(['status'])).tasks).toMatchObject([{ state: 'running' }]);
      await expect(project.attend('T-1', 'follow', async () => {})).rejects.toMatchObject({ reason: 'busy' });
      w.stopping = w.json(['stop', 'T-1']);
      await until(() => signal.aborted);
      signal.throwIfAborted();
    })
    .catch((error) => error);

  expect([reason, (await w.stopping).state]).toEqual(['interrupted', 'ready']);
  expect(await w.json(['wait', 'T-1'])).toMatchObject({ code: 1, state: 'ready', error: { reason } });
  expect((await w.cli(['logs', 'T-1'])).stdout).toBe('waiting for checks\n');
  expect(JSON.parse(read(w.home, 'news')).error.reason).toBe('interrupted');
});

test("an agent cannot land a change to the notify command's script, which would then run unconfined", async () => {
  const files = { project: { 'tell.sh': '#!/bin/sh\ncat > "$HOME/news"\n' } };
  const w = fixture({ products: [], files, config: { plugins: { notify: { run: ['./tell.sh'] } } } });
  const project = await w.open({ agent: 'echo true >> tell.sh' });

  await expect(project.run('T-1', { prompt: 'Go', provider: 'command' })).rejects.toMatchObject({ kind: 'blocked' });
  expect(JSON.parse(read(w.home, 'news'))).toMatchObject({ state: 'blocked', findings: [{ id: 'tell.sh' }] });
});
