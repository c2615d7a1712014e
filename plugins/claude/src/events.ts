import type { AgentEvent } from '@repoyoke/core';
import { failure, jsonLines, said, toolCall } from '@repoyoke/provider-kit';

type Input = Record<string, unknown>;

interface Block {
  type: string;
  text?: string;
  name: string;
  input?: Input;
}

interface Result {
  type: 'result';
  subtype?: string;
  session_id?: string;
  result?: string;
  is_error?: boolean;
  errors?: string[];
  api_error_status?: number | null;
  total_cost_usd?: number;
  usage?: Partial<Record<(typeof INPUT_TOKENS)[number] | 'output_tokens', number>>;
  permission_denials?: { tool_name: string; tool_input?: Input }[];
}

type Event =
  | Result
  | { type: 'system'; subtype: string; session_id: string; claude_code_version?: string; error_status?: number }
  | { type: 'assistant'; message: { content: Block[] }; is_api_error_message?: boolean };

/** Claude counts cached input apart. The other CLIs count it in. */
const INPUT_TOKENS = ['input_tokens', 'cache_creation_input_tokens', 'cache_read_input_tokens'] as const;

function readBlock({ type, text, name, input }: Block): AgentEvent[] {
  return type === 'tool_use' ? [{ type: 'progress', text: toolCall(name, input) }] : said(text);
}

function readResult({ usage = {}, permission_denials = [], session_id, ...end }: Result): AgentEvent[] {
  const input_tokens = INPUT_TOKENS.reduce((sum, key) => sum + (usage[key] ?? 0), 0);
  const events: AgentEvent[] = [
    { type: 'usage', input_tokens, output_tokens: usage.output_tokens, cost_usd: end.total_cost_usd },
    ...permission_denials.map(
      (call) => ({ type: 'refused', text: toolCall(call.tool_name, call.tool_input) }) as const,
    ),
  ];
  if (session_id) events.push({ type: 'session', id: session_id });
  if (end.is_error)
    events.push(failure(end.result || end.errors?.join('\n') || `${end.subtype}`, end.api_error_status));
  else if (end.result) events.push({ type: 'message', text: end.result });
  return events;
}

export const readLine = jsonLines<Event>((event) => {
  if (event.type === 'result') return readResult(event);
  if (event.type === 'assistant') return event.is_api_error_message ? [] : event.message.content.flatMap(readBlock);
  if (event.type !== 'system') return [];
  if (event.subtype === 'api_retry') {
    return [
      { type: 'progress', text: `The model did not answer (${event.error_status ?? 'no status'}); trying again.` },
    ];
  }
  if (event.subtype !== 'init') return [];
  const version = event.claude_code_version;
  return [{ type: 'session', id: event.session_id }, ...(version ? [{ type: 'version', version } as const] : [])];
});
