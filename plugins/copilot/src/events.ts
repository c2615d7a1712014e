import type { AgentEvent, Launch } from '@repoyoke/core';
import { failure, jsonLines, readAgentFile, said, toolCall, unfinished } from '@repoyoke/provider-kit';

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

/** The stream reports success after a reply that was cut off. Only the session's own log has the reason. */
function readCutOff(sessionLog: string): AgentEvent[] {
  const last = readAgentFile(sessionLog)
    ?.split('\n')
    .findLast((line) => line.startsWith('{"type":"session.usage_record"') && line.includes('"conversation-agent"'));
  const reason = /"finishReason":"(length|content_filter)"/.exec(last ?? '')?.[1];
  return reason ? [unfinished(`The model's last reply ended with "${reason}".`)] : [];
}

function readTokens(file: string): AgentEvent[] {
  const text = readAgentFile(file);
  if (!text) return [];
  const { modelMetrics = {} }: UsageFile = JSON.parse(text);
  const models = Object.values(modelMetrics);
  const sum = (key: 'inputTokens' | 'outputTokens'): number =>
    models.reduce((total, { usage }) => total + usage[key], 0);
  return [{ type: 'usage', input_tokens: sum('inputTokens'), output_tokens: sum('outputTokens') }];
}

/** `sessionId` is the one that the launch asked for: the stream names it only at the end, which a timeout never sees. */
export function createReader(
  sessionId: string,
  usageFile: string,
  sessionLog: string,
): Pick<Launch, 'readLine' | 'finish'> {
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
          ...(event.exitCode === 0 ? [{ type: 'finished' } as const] : []),
        ];
      default:
        return [];
    }
  }

  return {
    readLine: jsonLines(readEvent),
    finish: async () => [...readCutOff(sessionLog), ...lastError, ...readTokens(usageFile)],
  };
}
