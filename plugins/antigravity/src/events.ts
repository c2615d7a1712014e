import type { AgentEvent } from '@repoyoke/core';
import { failure, jsonLines, said, toolCall, unfinished } from '@repoyoke/provider-kit';

interface Result {
  conversation_id?: string;
  status?: string;
  response?: string;
  error?: string | { message?: string };
  usage?: { input_tokens?: number; output_tokens?: number };
  denied_actions?: unknown[];
}

/** With `--output-format json`, the result is the only line and has no envelope. */
interface Event extends Result {
  event?: string;
  step_update?: { state?: string; tool_name?: string; tool_info?: { parameters?: Record<string, unknown> } };
  result?: Result;
}

function readResult({ conversation_id, status, response, error, usage, denied_actions = [] }: Result): AgentEvent[] {
  const events = said(response);
  if (conversation_id) events.push({ type: 'session', id: conversation_id });
  if (usage) events.push({ type: 'usage', input_tokens: usage.input_tokens, output_tokens: usage.output_tokens });
  for (const action of denied_actions) {
    events.push({ type: 'refused', text: toolCall(typeof action === 'string' ? action : JSON.stringify(action)) });
  }
  return status ? [...events, readStatus(status.toUpperCase(), error)] : events;
}

function readStatus(status: string, error: Result['error']): AgentEvent {
  if (status === 'SUCCESS') return { type: 'finished' };
  if (status !== 'ERROR') return unfinished(`It ended as ${status}.`);
  return failure((typeof error === 'string' ? error : error?.message) || 'agy reported an error.');
}

function readEvent(event: Event): AgentEvent[] {
  const step = event.step_update;
  if (!step) return readResult(event.result ?? (event.event ? { conversation_id: event.conversation_id } : event));
  const finishedTool = step.state !== 'ACTIVE' && step.tool_name;
  return finishedTool ? [{ type: 'progress', text: toolCall(finishedTool, step.tool_info?.parameters) }] : [];
}

/** When its own time limit runs out, agy reports SUCCESS after this line. */
function readText(line: string): AgentEvent[] | undefined {
  return /print timeout after/i.test(line) ? [unfinished(line)] : undefined;
}

export const readLine = jsonLines(readEvent, readText);
