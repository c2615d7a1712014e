import { failure, resetNamedIn } from 'repoyoke/provider-kit';
import { expect, test } from 'vitest';
import { standIns } from './stand-in.js';

const NOT_UNDERSTOOD = [
  '{"cut off',
  '{}',
  '{"type":"assistant"}',
  '{"type":"from-the-future"}',
  'null',
  'A plain line',
];

const claudeEnd = (end) => ({ type: 'result', subtype: 'success', session_id: 'S', ...end });

/** For each CLI: a good run, a failure with an HTTP status, a cut-off reply, and how it is told to continue session S. */
const STREAMS = {
  claude: {
    good: [
      { type: 'system', subtype: 'init', session_id: 'S', claude_code_version: '9.8.7' },
      {
        type: 'assistant',
        message: { content: [{ type: 'tool_use', name: 'Bash', input: { command: 'npm\ntest' } }] },
      },
      claudeEnd({
        result: 'Fixed the 429 handler.',
        total_cost_usd: 0.5,
        usage: { input_tokens: 10, cache_read_input_tokens: 20, output_tokens: 7 },
        permission_denials: [{ tool_name: 'Write', tool_input: { file_path: '/outside' } }],
      }),
    ],
    usage: { cost_usd: 0.5 },
    failed: (status) => claudeEnd({ is_error: true, api_error_status: status, result: 'API Error' }),
    cutOff: claudeEnd({ result: 'Half', stop_reason: 'max_tokens' }),
    resumes: '--resume S',
  },
  codex: {
    good: [
      { type: 'thread.started', thread_id: 'S' },
      { type: 'error', message: 'Reconnecting after 429' },
      { type: 'item.started', item: { type: 'command_execution', command: 'npm test' } },
      { type: 'item.completed', item: { type: 'agent_message', text: 'Fixed the 429 handler.' } },
      { type: 'turn.completed', usage: { input_tokens: 30, output_tokens: 7 } },
    ],
    stderr: ['ERROR router: error=patch rejected: writing outside of the project'],
    failed: (status) => ({ type: 'turn.failed', error: { message: `unexpected status ${status}` } }),
    cutOff: { type: 'turn.failed', error: { message: 'Incomplete response returned, reason: content_filter' } },
    resumes: 'resume S -',
  },
  copilot: {
    good: [
      { type: 'session.error', data: { statusCode: 429, message: 'Overcome later' } },
      { type: 'tool.execution_start', data: { toolCallId: '1', toolName: 'bash', arguments: { command: 'npm test' } } },
      { type: 'tool.execution_complete', data: { toolCallId: '1', error: { code: 'denied' } } },
      { type: 'assistant.message', data: { content: 'Fixed the 429 handler.' } },
      { type: 'result', sessionId: 'S', exitCode: 0, usage: { premiumRequests: 1 } },
    ],
    usage: { premium_requests: 1, input_tokens: undefined, output_tokens: undefined },
    failed: (statusCode) => ({ type: 'session.error', data: { statusCode, message: 'No response' } }),
    resumes: '--resume=S',
  },
  opencode: {
    good: [
      {
        type: 'tool_use',
        part: { tool: 'bash', state: { status: 'error', input: { command: 'npm test' }, error: 'denied' } },
      },
      { type: 'tool_use', part: { tool: 'edit', state: { status: 'error', error: 'Could not find the old text' } } },
      { type: 'step_finish', part: { cost: 0.25, tokens: { input: 10, output: 3 } } },
      {
        type: 'step_finish',
        part: { reason: 'stop', cost: 0.25, tokens: { input: 15, output: 4, cache: { read: 5, write: 0 } } },
      },
      { type: 'text', sessionID: 'S', part: { text: 'Fixed the 429 handler.' } },
    ],
    usage: { cost_usd: 0.5 },
    failed: (statusCode) => ({
      type: 'error',
      error: { name: 'APIError', data: { statusCode, message: 'No response' } },
    }),
    cutOff: { type: 'step_finish', part: { reason: 'length', tokens: { input: 1, output: 1 } } },
    resumes: '--session S',
  },
  antigravity: {
    good: [
      { event: 'init', conversation_id: 'S' },
      {
        step_update: {
          state: 'DONE',
          tool_name: 'run_command',
          tool_info: { parameters: { CommandLine: 'npm test' } },
        },
      },
      {
        result: {
          status: 'SUCCESS',
          response: 'Fixed the 429 handler.',
          usage: { input_tokens: 30, output_tokens: 7 },
          denied_actions: ['write_file'],
        },
      },
    ],
    failed: (status) => ({ event: 'result', result: { status: 'ERROR', error: `code ${status}` } }),
    cutOff: { event: 'result', result: { status: 'WAITING' } },
    resumes: '--conversation S',
  },
};

test.each(Object.entries(STREAMS))(
  '%s: its stream is read, continued, and its failures told apart',
  async (provider, stream) => {
    const w = standIns({ products: [] });

    const good = await w.agent(provider, { stdout: [...NOT_UNDERSTOOD, ...stream.good], stderr: stream.stderr });

    expect(good.run).toMatchObject({
      failure: null,
      session_id: 'S',
      version: '9.8.7',
      final_message: 'Fixed the 429 handler.',
    });
    expect(good.run.usage).toEqual({ input_tokens: 30, output_tokens: 7, ...stream.usage });
    expect(good.run.refused).toHaveLength(1);
    expect(good.progress).toEqual(expect.arrayContaining(['A plain line', expect.stringMatching(/^\w+: npm test$/)]));

    for (const stdout of [NOT_UNDERSTOOD, ...(stream.cutOff ? [[stream.cutOff]] : [])])
      expect((await w.agent(provider, { stdout })).error).toMatchObject({ exitCode: 4, reason: 'unfinished' });

    for (const [status, reason] of Object.entries({ 429: 'rate-limit', 401: 'login', 500: 'crash' })) {
      const { error, args } = await w.agent(provider, { stdout: [stream.failed(Number(status))] });
      expect(error).toMatchObject({ exitCode: 4, reason });
      expect(/log in/i.test(error.hints.join())).toBe(reason === 'login');
      expect(args.join(' ')).toContain(stream.resumes);
    }
  },
);

test('spent credits and full servers are limits, and a limit carries the reset that it names', () => {
  const limits = ['Your workspace is out of credits.', 'You hit your spend cap', 'Selected model is at capacity'];
  for (const text of [...limits, 'Credit balance is too low']) expect(failure(text, 400).kind).toBe('rate-limit');
  expect(failure('Disk quota exceeded, try again in 5s')).toEqual({
    type: 'failure',
    kind: 'crash',
    text: expect.any(String),
  });

  const now = new Date(2030, 0, 10, 12, 0);
  const resets = {
    'or try again at 6:01 PM.': new Date(2030, 0, 10, 18, 2),
    'or try again at Jan 15th, 2030 7:59 AM.': new Date(2030, 0, 15, 8, 0),
    'Your quota will reset after 1h2m3s.': new Date(2030, 0, 10, 13, 2, 3),
    'Please try again in 2 days, 1 hour and 5 minutes': new Date(2030, 0, 12, 13, 5),
    'Try again in 20ms or later': undefined,
  };
  for (const [text, time] of Object.entries(resets)) expect(resetNamedIn(text, now), text).toBe(time?.toISOString());
});

test('claude and opencode give the reset of a limit in an event of its own', async () => {
  const w = standIns({ products: [] });
  const limit = { type: 'rate_limit_event', rate_limit_info: { status: 'rejected', resetsAt: 4e9 } };
  const streams = {
    claude: [limit, STREAMS.claude.failed(429)],
    opencode: [{ type: 'long_wait', message: 'No', until: 4e12 }],
  };
  for (const [provider, stdout] of Object.entries(streams))
    expect((await w.agent(provider, { stdout })).error).toMatchObject({
      reason: 'rate-limit',
      retryAt: new Date(4e12),
    });
});

test('copilot without a login says so in plain text', async () => {
  const { error } = await standIns().agent('copilot', {
    stderr: ['Error: No authentication information found.'],
    exit: 1,
  });
  expect(error).toMatchObject({ reason: 'login' });
});

test('a missing CLI comes with the way to install it', async () => {
  const { error } = await standIns({ commands: [] }).agent('opencode');
  expect(error).toMatchObject({ reason: 'missing' });
  expect(error.hints.join()).toContain('opencode-ai');
});
