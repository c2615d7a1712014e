import type { AgentEvent, AgentFailure, Launch } from '@repoyoke/core';
import { cutShort } from '@repoyoke/core/helpers';
import { resetNamedIn } from './reset.ts';

const FAILURE_BY_STATUS: Record<number, AgentFailure> = {
  401: 'login',
  402: 'rate-limit',
  403: 'login',
  429: 'rate-limit',
  529: 'rate-limit',
};

/** For CLIs that give no status. Only the text of a failure is matched, never what the agent says or runs. */
const FAILURE_BY_TEXT: [RegExp, AgentFailure][] = [
  [/\b429\b|rate.?limit|usage.limit|hit your .{0,20}limit|too many requests|resource.exhausted/i, 'rate-limit'],
  [
    /(?<!disk )quota|out of credits|credit balance|insufficient (balance|credits)|spend(ing)? (cap|limit)/i,
    'rate-limit',
  ],
  [/at capacity|overloaded|high demand/i, 'rate-limit'],
  [
    /\b40[13]\b|unauthori[sz]ed|authenticat|\b(log|sign)(ged|ed)?.?in\b|api.?key|missing environment variable/i,
    'login',
  ],
];

/** The arguments that say most about a tool call, as the CLIs name them. */
const TELLING_ARGUMENTS = [
  'command',
  'CommandLine',
  'file_path',
  'filePath',
  'path',
  'TargetFile',
  'pattern',
  'url',
  'query',
];
const LONGEST_CALL = 300;

export function failure(text: string, status?: number | null): Extract<AgentEvent, { type: 'failure' }> {
  const kind = FAILURE_BY_STATUS[status ?? 0] ?? FAILURE_BY_TEXT.find(([pattern]) => pattern.test(text))?.[1];
  const resetsAt = kind === 'rate-limit' ? resetNamedIn(text) : undefined;
  return { type: 'failure', kind: kind ?? 'crash', text, ...(resetsAt && { resetsAt }) };
}

/** Something that the agent said: it is shown now, and is the final message unless more follows. */
export function said(text: string | undefined): AgentEvent[] {
  if (!text?.trim()) return [];
  return [
    { type: 'progress', text },
    { type: 'message', text },
  ];
}

/** One line, such as `Bash: npm test`. */
export function toolCall(name: string, input?: Record<string, unknown>): string {
  const subject = TELLING_ARGUMENTS.map((key) => input?.[key]).find((value) => typeof value === 'string');
  const line = (subject ? `${name}: ${subject}` : name).replaceAll(/\s+/g, ' ');
  return cutShort(line, LONGEST_CALL);
}

/** A reader for a CLI that prints a JSON object per line. Any other line is shown, unless `readText` knows it. */
export function jsonLines<Event>(
  readEvent: (event: Event) => AgentEvent[],
  readText?: (line: string) => AgentEvent[] | undefined,
): Launch['readLine'] {
  return (line, stream) => {
    if (stream === 'stdout' && line.startsWith('{')) return readEvent(JSON.parse(line));
    return line.trim() ? (readText?.(line) ?? [{ type: 'progress', text: line }]) : [];
  };
}
