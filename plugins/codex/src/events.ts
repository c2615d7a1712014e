import type { AgentEvent } from '@repoyoke/core';
import { failure, jsonLines, said, toolCall, unfinished } from '@repoyoke/provider-kit';

interface Item {
  type: string;
  status?: string;
  text?: string;
  command?: string;
  query?: string;
  changes?: { path: string; kind: string }[];
}

type Event =
  | { type: 'thread.started'; thread_id: string }
  | { type: 'item.started' | 'item.completed'; item: Item }
  | { type: 'turn.completed'; usage: { input_tokens: number; output_tokens: number } }
  | { type: 'turn.failed'; error: { message: string } }
  | { type: 'error'; message: string };

function describe({ type, changes, command, query }: Item): string[] {
  return (
    changes?.map(({ kind, path }) => toolCall(kind, { path })) ?? [
      toolCall(command ? 'shell' : type, { command, query }),
    ]
  );
}

function readEvent(event: Event): AgentEvent[] {
  switch (event.type) {
    case 'thread.started':
      return [{ type: 'session', id: event.thread_id }];
    case 'item.started':
      return describe(event.item).map((text) => ({ type: 'progress', text }));
    case 'item.completed':
      if (event.item.status === 'declined') return describe(event.item).map((text) => ({ type: 'refused', text }));
      return event.item.type === 'agent_message' ? said(event.item.text) : [];
    case 'turn.completed':
      return [
        { type: 'usage', input_tokens: event.usage.input_tokens, output_tokens: event.usage.output_tokens },
        { type: 'finished' },
      ];
    case 'turn.failed':
      return [(/incomplete response/i.test(event.error.message) ? unfinished : failure)(event.error.message)];
    // Codex retries after these. Only `turn.failed` is final.
    case 'error':
      return [{ type: 'progress', text: event.message }];
    default:
      return [];
  }
}

/** A refused edit has no event, only this line on stderr. */
function readText(line: string): AgentEvent[] | undefined {
  const text = /patch rejected.*/.exec(line)?.[0];
  return text ? [{ type: 'refused', text }] : undefined;
}

export const readLine = jsonLines(readEvent, readText);
