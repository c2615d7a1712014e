import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { BIN, fixture } from '../support/fixture.js';
import { read } from '../support/state.js';

/** A client of the protocol's 2025 form, with one request at a time. Real claude speaks the later one. */
async function connect(w, ...flags) {
  const options = { cwd: w.project, env: w.env, stdio: ['pipe', 'pipe', 'ignore'] };
  const server = spawn(process.execPath, [BIN, 'mcp', '--plugin', 'sandbox=false', ...flags], options);
  onTestFinished(() => server.kill());
  const lines = createInterface(server.stdout)[Symbol.asyncIterator]();
  let id = 0;
  async function request(method, params) {
    server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: id++, method, params })}\n`);
    return JSON.parse((await lines.next()).value).result;
  }
  async function call(name, args) {
    const { content, isError } = await request('tools/call', { name, arguments: args });
    return isError
      ? { refused: content[0].text }
      : content[0].text.startsWith('{')
        ? JSON.parse(content[0].text)
        : content[0].text;
  }
  await request('initialize', {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: 'test', version: '1' },
  });
  return { request, call, close: () => once(server.stdin.end() && server, 'exit') };
}

test('a client hands a task over, which stops before landing unless the server may land', async () => {
  const run = 'echo writing; head -1 > prompt.txt';
  const w = fixture({ products: [], config: { provider: 'command', plugins: { command: { run } } } });
  const { request, call, close } = await connect(w);
  const task = 'T-1';

  const { tools } = await request('tools/list');
  expect(
    Object.fromEntries(tools.map(({ name, inputSchema }) => [name, Object.keys(inputSchema.properties).join()])),
  ).toEqual({
    start: 'prompt,task,repos,targets,provider',
    resume: 'task,prompt,targets,provider',
    ...Object.fromEntries(['wait', 'status', 'diff', 'logs', 'stop'].map((name) => [name, 'task'])),
  });
  expect(tools[0].inputSchema.properties.repos).toMatchObject({ type: 'array', items: { type: 'string' } });
  expect((await call('start', { task, prompt: 'Go', merge: true })).refused).toMatch(/additional properties/);
  expect((await call('start', { task: '--reset-worktree', prompt: 'Go' })).refused).toMatch(/cannot be a task id/);

  expect(await call('start', { task, prompt: '--merge $(x)' })).toMatchObject({ task, title: '--merge $(x)' });
  expect(await call('wait', { task })).toMatchObject({
    state: 'ready',
    step: 'merge',
    changes: [{ path: 'prompt.txt' }],
  });
  expect(await call('diff', { task })).toContain('+++ b/prompt.txt');
  expect(await call('logs', { task })).toBe('writing\n');
  await call('resume', { task });
  expect(await call('wait', { task })).toMatchObject({ state: 'ready', step: 'merge' });

  const project = await w.open();
  await project.release(task);
  expect((await call('start', { task, prompt: 'Again' })).refused).toMatch(/T-1 exists/);
  await project.restore(task);
  expect(await close()).toEqual([0, null]);

  const landing = await connect(w, '--land');
  await landing.call('resume', { task });
  expect(await landing.call('wait', { task })).toMatchObject({ state: 'done' });
  expect(read(w.repo('project', 'prompt.txt'))).not.toBe('');
});
