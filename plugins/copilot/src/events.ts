import type { AgentEvent, Launch } from '@repoyoke/core';
import { lstatIfPresent, readIfPresent } from '@repoyoke/core/helpers';
import { failure, jsonLines, said, toolCall } from '@repoyoke/provider-kit';

type Event =
  | { type: 'user.message' }
  | { type: 'assistant.message'; data: { content?: string } }
  | {
      type: 'tool.execution_start';
      data: { toolCallId: string; toolName: string; arguments?: Record<string, unknown> };
    }
  | { type: 'tool.execution_complete'; data: { toolCallId: string; error?: { code?: string; message: string } } }
  | { type: 'session.error'; data: { errorType?: string; message?: string; statusCode?: number } }
  | { type: 'result'; sessionId: string; exitCode?: number; usage?: { premiumRequests?: number } };

interface UsageFile {
  modelMetrics?: Record<string, { usage: { inputTokens: number; outputTokens: number } }>;
}

const STOPPED_BY_SANDBOX = /read-only file system|EROFS/i;

function readTokens(file: string): AgentEvent[] {
  // The agent can write here, and reading a pipe would never end.
  if (!lstatIfPresent(file)?.isFile()) return [];
  const { modelMetrics = {} }: UsageFile = JSON.parse(readIfPresent(file) || '{}');
  const models = Object.values(modelMetrics);
  const sum = (key: 'inputTokens' | 'outputTokens'): number =>
    models.reduce((total, { usage }) => total + usage[key], 0);
  return [{ type: 'usage', input_tokens: sum('inputTokens'), output_tokens: sum('outputTokens') }];
}

/** `sessionId` is the one that the launch asked for: the stream names it only at the end, which a timeout never sees. */
export function createReader(sessionId: string, usageFile: string): Pick<Launch, 'readLine' | 'finish'> {
  const running = new Map<string, string>();
  // Copilot gets over some errors, so one counts only if no good result follows.
  let lastError: AgentEvent[] = [];

  function readEvent(event: Event): AgentEvent[] {
    switch (event.type) {
      case 'user.message':
        return [{ type: 'session', id: sessionId }];
      case 'assistant.message':
        return said(event.data.content);
      case 'tool.execution_start': {
        const text = toolCall(event.data.toolName, event.data.arguments);
        running.set(event.data.toolCallId, text);
        return [{ type: 'progress', text }];
      }
      case 'tool.execution_complete': {
        const { toolCallId, error } = event.data;
        const call = running.get(toolCallId);
        running.delete(toolCallId);
        const refused = error && (error.code === 'denied' || STOPPED_BY_SANDBOX.test(error.message));
        return refused ? [{ type: 'refused', text: call ?? error.message }] : [];
      }
      case 'session.error':
        lastError = [failure(`${event.data.message} (${event.data.errorType})`, event.data.statusCode)];
        return [];
      case 'result':
        if (event.exitCode === 0) lastError = [];
        return [
          { type: 'session', id: event.sessionId },
          { type: 'usage', premium_requests: event.usage?.premiumRequests },
        ];
      default:
        return [];
    }
  }

  return { readLine: jsonLines(readEvent), finish: async () => [...lastError, ...readTokens(usageFile)] };
}
