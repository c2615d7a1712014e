import type { AgentEvent, Launch } from '@repoyoke/core';
import { failure } from './events.ts';

/**
 * Before its event stream starts, a CLI reports an error as a line of text. The last such line tells why it failed, if
 * it did fail and no event says why.
 */
export function withPlainErrors(launch: Launch): Launch {
  const { readLine, finish } = launch;
  if (!readLine) return launch;
  let lastError = '';
  let isExplained = false;
  const note = (events: AgentEvent[] = []): AgentEvent[] => {
    isExplained ||= events.some(({ type }) => type === 'failure');
    return events;
  };
  return {
    ...launch,
    readLine(line, stream) {
      if (/^error: /i.test(line)) lastError = line;
      return note(readLine(line, stream));
    },
    async finish(exitCode) {
      const events = note(await finish?.(exitCode));
      const guess = failure(lastError);
      // For a crash, core shows more of the output than this line.
      return exitCode && !isExplained && guess.kind !== 'crash' ? [...events, guess] : events;
    },
  };
}
