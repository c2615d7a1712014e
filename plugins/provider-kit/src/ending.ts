import type { AgentEvent, Launch } from '@repoyoke/core';
import { failure } from './events.ts';

/** Why a run is not finished, such as `The reply ended with "length".` */
export function unfinished(text: string): Extract<AgentEvent, { type: 'failure' }> {
  return { type: 'failure', kind: 'unfinished', text };
}

/** Has `action` run once the agent has ended, or has failed to start. */
export function afterRun(launch: Launch, action: () => void): Launch {
  return {
    ...launch,
    async finish(exitCode) {
      action();
      return (await launch.finish?.(exitCode)) ?? [];
    },
  };
}

/**
 * Explains an end that no event has explained. A CLI that exits 0 can still have been cut off, so one that `saysFinished`
 * has to say so. Before its event stream starts, a CLI reports an error as a line of text.
 */
export function withCheckedEnding(launch: Launch, saysFinished: boolean): Launch {
  const { readLine, finish } = launch;
  if (!readLine) return launch;
  let lastError = '';
  const seen = new Set<AgentEvent['type']>();
  const note = (events: AgentEvent[] = []): AgentEvent[] => {
    for (const { type } of events) seen.add(type);
    return events;
  };
  function explain(exitCode: number | null): AgentEvent[] {
    if (exitCode === null || seen.has('failure')) return [];
    if (exitCode === 0 && (!saysFinished || seen.has('finished'))) return [];
    const guess = failure(lastError);
    if (guess.kind !== 'crash') return [guess];
    // For a crash, core shows more of the output than this line.
    return exitCode === 0 ? [unfinished('It ended without saying that it had finished.')] : [];
  }
  return {
    ...launch,
    readLine(line, stream) {
      if (/^error: /i.test(line)) lastError = line;
      return note(readLine(line, stream));
    },
    finish: async (exitCode) => [...note(await finish?.(exitCode)), ...explain(exitCode)],
  };
}
