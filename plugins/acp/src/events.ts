import type { PromptResponse, SessionUpdate, Usage } from '@agentclientprotocol/sdk/unstable';
import type { AgentEvent, Launch } from '@repoyoke/core';
import { failure, jsonLines, said, toolCall, unfinished } from '@repoyoke/provider-kit';
import type { Message } from './messages.ts';

const LOGIN_REQUIRED = -32_000;
const LONGEST_MESSAGE = 200_000;

/** Some agents say a failure as their last words, in one piece, and end the turn as if all were well. */
const ERROR_AS_TEXT =
  /^\s*(\[?(API )?Error: .|unexpected status \d{3}|exceeded retry limit|stream disconnected|You.ve hit your )/;

function readError({ code, message, data }: Extract<Message, { type: 'error' }>): AgentEvent {
  const text = data ? `${message} ${JSON.stringify(data)}` : message;
  // Gemini gives the HTTP status as the code.
  return failure(text, code === LOGIN_REQUIRED ? 401 : code);
}

function readUsage(usage: Usage | null | undefined): AgentEvent[] {
  if (!usage) return [];
  // Agents differ in whether they count cached input in. All count it in the total.
  const output_tokens = usage.outputTokens;
  return [
    {
      type: 'usage',
      input_tokens: Math.max(usage.inputTokens, usage.totalTokens - output_tokens - (usage.thoughtTokens ?? 0)),
      output_tokens,
    },
  ];
}

/** `flush` gives what the agent was still saying when it was stopped. */
export function createReader(): { readLine: Launch['readLine']; flush(): AgentEvent[] } {
  // A message arrives in pieces, and a secret in it can be hidden only once it is whole.
  let saying = '';
  let lastPiece = '';
  let hasCounted = false;
  const shownCalls = new Set<string>();

  function countCall(usage: Usage | undefined): AgentEvent[] {
    hasCounted ||= !!usage;
    return readUsage(usage);
  }

  function flush(): AgentEvent[] {
    const text = saying;
    saying = lastPiece = '';
    return said(text);
  }

  function readUpdate(update: SessionUpdate): AgentEvent[] {
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        // Qwen gives the tokens of each call in a piece with no text.
        if (update.content.type !== 'text' || !update.content.text)
          return countCall(update._meta?.usage as Usage | undefined);
        lastPiece = update.content.text;
        saying = (saying + lastPiece).slice(0, LONGEST_MESSAGE);
        return [];
      case 'tool_call':
      case 'tool_call_update':
        if (!update.title || shownCalls.has(update.toolCallId)) return [];
        shownCalls.add(update.toolCallId);
        return [...flush(), { type: 'progress', text: toolCall(update.title) }];
      case 'usage_update':
        return update.cost?.currency === 'USD' ? [{ type: 'usage', cost_usd: update.cost.amount }] : [];
      default:
        return [];
    }
  }

  function readEnd({ stopReason }: PromptResponse): AgentEvent {
    if (ERROR_AS_TEXT.test(lastPiece)) return failure(lastPiece.trim());
    return stopReason === 'end_turn' ? { type: 'finished' } : unfinished(`Its turn ended with "${stopReason}".`);
  }

  function read(message: Message): AgentEvent[] {
    switch (message.type) {
      case 'agent':
        return message.version ? [{ type: 'version', version: message.version }] : [];
      case 'session':
      case 'progress':
      case 'refused':
        return [message as AgentEvent];
      case 'update':
        return readUpdate(message.update);
      case 'end':
        return [readEnd(message.response), ...flush(), ...(hasCounted ? [] : readUsage(message.response.usage))];
      case 'error':
        return [...flush(), readError(message)];
    }
  }

  return { readLine: jsonLines(read), flush };
}
