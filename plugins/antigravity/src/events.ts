import type { AgentEvent } from '@repoyoke/core';
import { failure, jsonLines, said, toolCall } from '@repoyoke/provider-kit';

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
  if (status?.toUpperCase() === 'ERROR') {
    events.push(failure((typeof error === 'string' ? error : error?.message) || 'agy reported an error.'));
  }
  return events;
}

export const readLine = jsonLines<Event>((event) => {
  const step = event.step_update;
  if (!step) return readResult(event.result ?? event);
  const finishedTool = step.state !== 'ACTIVE' && step.tool_name;
  return finishedTool ? [{ type: 'progress', text: toolCall(finishedTool, step.tool_info?.parameters) }] : [];
});
