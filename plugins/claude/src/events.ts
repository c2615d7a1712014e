import type { AgentEvent, Launch } from '@repoyoke/core';
import { failure, isoTime, jsonLines, said, toolCall, unfinished } from '@repoyoke/provider-kit';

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
  stop_reason?: string | null;
  terminal_reason?: string;
  api_error?: string;
  api_error_status?: number | null;
  total_cost_usd?: number;
  usage?: Partial<Record<(typeof INPUT_TOKENS)[number] | 'output_tokens', number>>;
  permission_denials?: { tool_name: string; tool_input?: Input }[];
}

type Event =
  | Result
  | { type: 'system'; subtype: string; session_id: string; claude_code_version?: string; error_status?: number }
  | { type: 'rate_limit_event'; rate_limit_info: { status: string; resetsAt?: number } }
  | { type: 'assistant'; message: { content: Block[] }; is_api_error_message?: boolean };

/** Claude counts cached input apart. The other CLIs count it in. */
const INPUT_TOKENS = ['input_tokens', 'cache_creation_input_tokens', 'cache_read_input_tokens'] as const;

const CUT_OFF = /^(error_max_|max_|refusal$)/;

function readBlock({ type, text, name, input }: Block): AgentEvent[] {
  return type === 'tool_use' ? [{ type: 'progress', text: toolCall(name, input) }] : said(text);
}

function readEnd(end: Result, resetsAt: string | undefined): AgentEvent {
  const { is_error, subtype = 'success', stop_reason, terminal_reason = 'completed', api_error } = end;
  const text = end.result || end.errors?.join('\n') || subtype;
  const cutOff = [subtype, stop_reason, api_error].some((reason) => CUT_OFF.test(reason ?? ''));
  if (cutOff) return unfinished(text);
  if (!is_error && subtype === 'success') {
    return terminal_reason === 'completed' ? { type: 'finished' } : unfinished(`It ended with "${terminal_reason}".`);
  }
  const failed = failure(text, end.api_error_status);
  return failed.kind === 'rate-limit' && resetsAt ? { ...failed, resetsAt } : failed;
}

function readResult(end: Result, resetsAt: string | undefined): AgentEvent[] {
  const { usage = {}, permission_denials = [], session_id } = end;
  const input_tokens = INPUT_TOKENS.reduce((sum, key) => sum + (usage[key] ?? 0), 0);
  const events: AgentEvent[] = [
    { type: 'usage', input_tokens, output_tokens: usage.output_tokens, cost_usd: end.total_cost_usd },
    ...permission_denials.map(
      (call) => ({ type: 'refused', text: toolCall(call.tool_name, call.tool_input) }) as const,
    ),
  ];
  if (session_id) events.push({ type: 'session', id: session_id });
  if (end.result && !end.is_error) events.push({ type: 'message', text: end.result });
  return [...events, readEnd(end, resetsAt)];
}

export function createReader(): Launch['readLine'] {
  let resetsAt: string | undefined;
  return jsonLines<Event>((event) => {
    if (event.type === 'result') return readResult(event, resetsAt);
    if (event.type !== 'rate_limit_event') return readProgress(event);
    const limit = event.rate_limit_info;
    resetsAt = limit.status === 'rejected' ? isoTime(Number(limit.resetsAt) * 1000) : undefined;
    return [];
  });
}

function readProgress(event: Event): AgentEvent[] {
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
}
