import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { writeFiles } from 'repoyoke/testing';
import { expect, onTestFinished, test } from 'vitest';
import { BIN, fixture } from '../support/fixture.js';
import { until } from '../support/state.js';
import { CLIS } from './support/clis.js';
import { startModel } from './support/model.js';
import { assertNoNetwork } from './support/scene.js';

/** It works in every repo, and ends once the test has put a file into its worktree. */
const AGENT = `echo started; until test -e go; do sleep 0.1; done; rm go
  for repo in . ../app1 ../app2; do echo done > "$repo/T-1.txt"; done`;

/** The manual's line that registers the server, with the built command in place of an installed one. */
const REGISTER = ['mcp', 'add', 'repoyoke', '--', process.execPath, BIN, 'mcp'];

async function scene(client) {
  assertNoNetwork();
  const model = await startModel();
  onTestFinished(model.stop);
  const w = fixture({ sandbox: true, config: { provider: 'command', plugins: { command: { run: AGENT } } } });
  writeFiles(w.home, CLIS[client].home(model.url));
  function start(...args) {
    const running = promisify(execFile)(client, args, {
      cwd: w.project,
      env: { ...w.env, ...CLIS[client].env(model.url) },
    });
    running.child.stdin.end();
    return running;
  }
  return { w, model, start };
}

test('claude starts a task that outlives it, and a second claude sees it land', async () => {
  const { w, model, start } = await scene('claude');
  await start(...REGISTER, '--land');
  /** One session with one tool call. Resolves with what the model was told. */
  async function session(tool, input) {
    model.play([{ name: `mcp__repoyoke__${tool}`, input }]);
    await start('-p', 'Hand it over', '--model', CLIS.claude.model, '--allowedTools', 'mcp__repoyoke');
    const blocks = model.requests.flatMap((body) => JSON.parse(body).messages.flatMap(({ content }) => content));
    return JSON.parse(blocks.find(({ type }) => type === 'tool_result').content[0].text);
  }

  expect(await session('start', { task: 'T-1', prompt: 'Do the task' })).toMatchObject({
    task: 'T-1',
    state: 'running',
  });
  await until(async () => (await w.cli(['logs', 'T-1'])).stdout.includes('started'));
  expect(await w.json(['status', 'T-1'])).toMatchObject({ state: 'running', confined: true });

  const second = session('wait', { task: 'T-1' });
  await until(() => model.requests.length > 0);
  writeFiles(w.worktree('T-1', 'project'), { go: '' });

  expect(await second).toMatchObject({ state: 'done', changed_files: 3 });
  for (const repo of ['project', 'app1', 'app2']) expect(w.git(repo, 'show', 'main:T-1.txt')).toBe('done');
});

test("codex takes the manual's line, and offers its model the tools", async () => {
  const { model, start } = await scene('codex');
  await start(...REGISTER);

  await start('exec', '--model', CLIS.codex.model, 'Hand it over');

  expect(model.requests.join()).toContain('mcp__repoyoke');
});
