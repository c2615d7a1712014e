import type { AgentEvent, Launch } from '@repoyoke/core';
import { failure, isoTime, jsonLines, said, toolCall, unfinished } from '@repoyoke/provider-kit';

interface Tokens {
  input: number;
  output: number;
  reasoning?: number;
  cache?: { read: number; write: number };
}

type Event = { sessionID?: string } & (
  | { type: 'text'; part: { text: string } }
  | {
      type: 'tool_use';
      part: { tool: string; state: { status: string; input?: Record<string, unknown>; error?: string } };
    }
  | { type: 'step_finish'; part: { tokens: Tokens; cost?: number; reason?: string } }
  | { type: 'long_wait'; message: string; until: number }
  | { type: 'error'; error: { name: string; data?: { message?: string; statusCode?: number } } }
);

/** A refusal has the same status as an edit that did not match. Only the words differ. */
const REFUSAL = /rule which prevents|permission|denied|rejected|read-only|EROFS/i;

function readPart(event: Event): AgentEvent[] {
  switch (event.type) {
    case 'text':
      return said(event.part.text);
    case 'tool_use': {
      const { tool, state } = event.part;
      const text = toolCall(tool, state.input);
      const refused = state.status === 'error' && REFUSAL.test(state.error ?? 'denied');
      return [{ type: 'progress', text }, ...(refused ? [{ type: 'refused', text } as const] : [])];
    }
    case 'step_finish': {
      const { input, output, reasoning = 0, cache = { read: 0, write: 0 } } = event.part.tokens;
      const input_tokens = input + cache.read + cache.write;
      return [{ type: 'usage', input_tokens, output_tokens: output + reasoning, cost_usd: event.part.cost }];
    }
    case 'long_wait':
      return [{ ...failure(event.message, 429), resetsAt: isoTime(event.until) }];
    case 'error': {
      const { name, data } = event.error;
      return [failure(data?.message ?? name, name === 'ProviderAuthError' ? 401 : data?.statusCode)];
    }
    default:
      return [];
  }
}

/** opencode exits 0 however its last step ended. */
export function createReader(): Pick<Launch, 'readLine' | 'finish'> {
  let reason: string | undefined;
  return {
    readLine: jsonLines<Event>((event) => {
      if (event.type === 'step_finish') reason = event.part.reason;
      if (event.type === 'error') reason = undefined;
      return [...(event.sessionID ? [{ type: 'session', id: event.sessionID } as const] : []), ...readPart(event)];
    }),
    async finish(exitCode) {
      if (exitCode !== 0 || !reason) return [];
      return [reason === 'stop' ? { type: 'finished' } : unfinished(`Its last step ended with "${reason}".`)];
    },
  };
}
