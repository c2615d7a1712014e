import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { failure } from '../support/fixture.js';
import { until } from '../support/state.js';
import { LINUX, standIns } from './stand-in.js';

/** Speaks just enough of the protocol. The word after the last `do:` in the prompt chooses how its turn ends. */
const AGENT = `#!${process.execPath}
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const update = (update) => send({ method: 'session/update', params: { sessionId: 'S', update } });
const say = (text) => update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
const note = (line) => require('fs').appendFileSync('calls.txt', line + '\\n');
const options = ['allow_always', 'allow_once'].map((kind) => ({ kind, optionId: kind, name: kind }));
const models = [{ id: 'm', name: 'Model', category: 'model', type: 'select', currentValue: 'a', options: [] }];
let turn;
process.on('SIGTERM', () => {});
require('readline').createInterface(process.stdin).on('line', (line) => {
  const { id, method, params, result } = JSON.parse(line);
  const reply = (result) => send({ id, result });
  note([method, params?.value, params?.additionalDirectories?.length, result?.outcome.optionId].filter(Boolean).join(' '));
  const sessionCapabilities = { resume: {}, additionalDirectories: {} };
  if (method === 'initialize') reply({ protocolVersion: 1, agentInfo: { name: 'a', version: '1.2.3' }, agentCapabilities: { loadSession: true, sessionCapabilities } });
  if (method === 'session/new') reply({ sessionId: 'S', configOptions: models });
  if (method === 'session/resume') send({ id, error: { code: -32601, message: 'Unknown' } });
  if (method === 'session/load') say('Replayed'), reply({ configOptions: models });
  if (method === 'session/set_config_option') reply({ configOptions: models });
  if (method === 'session/cancel') send({ id: turn, result: { stopReason: 'cancelled' } });
  if (result) {
    say('All '), say('done.');
    send({ id: turn, result: { stopReason: 'end_turn', usage: { inputTokens: 5, outputTokens: 2, totalTokens: 9 } } });
  }
  if (method !== 'session/prompt') return;
  turn = id;
  const ending = /.*do:(\\w+)/s.exec(params.prompt[0].text)[1];
  update({ sessionUpdate: 'usage_update', used: 1, size: 9, cost: { amount: 0.5, currency: 'USD' } });
  update({ sessionUpdate: 'tool_call', toolCallId: '1', title: 'npm test' });
  if (ending === 'work') send({ id: 'ask', method: 'session/request_permission', params: { sessionId: 'S', toolCall: { toolCallId: '1' }, options } });
  if (ending === 'login') send({ id, error: { code: -32000, message: 'No' } });
  if (ending === 'limit') say('Error: 429 Too Many Requests'), reply({ stopReason: 'end_turn' });
  if (ending === 'cut') reply({ stopReason: 'max_tokens' });
  if (ending === 'die') console.error('Out of memory'), process.exit(3);
});
`;

function withAgent(name, entry = {}) {
  const agents = { [name]: { command: './agent.cjs', ...entry } };
  return standIns({
    files: { project: { 'agent.cjs': AGENT } },
    config: { provider: name, plugins: { acp: { agents } } },
  });
}

test.runIf(LINUX)('a declared agent is a provider, whose failures are told from success', async () => {
  const w = withAgent('claude', { model: 'big' });
  const progress = [];
  const project = await w.open({ onProgress: (event) => event.type === 'agent' && progress.push(event.text) });
  await project.prepare('T-1');
  const agent = (ending) => project.agent('T-1', { prompt: `do:${ending}` });

  for (const [ending, reason] of Object.entries({ login: 'login', limit: 'rate-limit', cut: 'unfinished' }))
    expect(await failure(agent(ending))).toMatchObject({ exitCode: 4, reason });
  const { agent_runs: runs } = await project.resume('T-1', { prompt: 'do:work' });

  expect(runs[0].usage).toEqual({ cost_usd: 0.5 });
  expect(runs.at(-1)).toMatchObject({
    version: '1.2.3',
    session_id: 'S',
    final_message: 'All done.',
    usage: { input_tokens: 7, output_tokens: 2, cost_usd: 0 },
    limits: expect.arrayContaining([expect.stringContaining('names no hosts')]),
  });
  expect(progress).toContain('npm test');
  expect(progress.join()).not.toContain('Replayed');
  expect(w.git('project', 'show', 'main:calls.txt').split('\n').slice(-6)).toEqual([
    'initialize',
    'session/resume 1',
    'session/load 1',
    'session/set_config_option big',
    'session/prompt',
    'allow_once',
  ]);
});

test.runIf(LINUX)(
  'an agent is told to cancel, one that dies is a crash, and none runs without the sandbox',
  async () => {
    const w = withAgent('mine');
    const calls = join(w.worktree('T-1', 'project'), 'calls.txt');
    const { child, output, done } = w.start(['run', 'T-1', '--prompt', 'do:nothing']);
    await until(() => output.stderr.includes('npm test'));
    child.kill('SIGINT');
    await done;
    expect(readFileSync(calls, 'utf8')).toContain('session/cancel');

    const died = await failure((await w.open()).resume('T-1', { prompt: 'do:die' }));
    expect(died).toMatchObject({ reason: 'crash', message: expect.stringContaining('Out of memory') });
    const unconfined = await failure((await w.open({ plugins: ['sandbox=false'] })).resume('T-1'));
    expect(unconfined).toMatchObject({ exitCode: 7, reason: 'no-sandbox' });
  },
);

test("a user's plugin replaces a built-in provider, and no other plugin; a declared agent's options are checked", async () => {
  const w = standIns({ products: [] });
  writeFiles(w.root, { 'bin/gemini': '#!/bin/sh\necho "Mine: $*" > new.txt; cat new.txt' });
  const mine = (name) => ({ name, apiVersion: 1, provider: { command: 'gemini' }, apply() {} });

  for (const name of ['gemini', 'codex']) {
    const report = await (
      await w.open({ plugins: [mine(name)] })
    ).run(name, { provider: name, prompt: 'Do', merge: false });
    expect(report.agent_runs[0].final_message).toBe('Mine:');
  }
  await expect(w.open({ plugins: [mine('sandbox')] })).rejects.toThrow('is taken');
  await expect(w.open({ plugins: ['acp={"agents":{"mine":{"host":[]}}}'] })).rejects.toThrow(/mine.*host/);
});
