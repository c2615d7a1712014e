import { isRepoyokeError, messageOf, RepoyokeError } from '@repoyoke/core';
import type { CommandOutput, ErrorReport, TaskReport } from '@repoyoke/core';

/** How a command ended, as JSON, for another process to end in the same way. */
export interface Ending {
  output?: { data: object; text: string };
  error?: ErrorReport;
  report?: TaskReport;
}

export function endingOf(running: Promise<CommandOutput>): Promise<Ending> {
  return running.then(
    ({ data, text }) => ({ output: { data, text: Buffer.from(text).toString() } }),
    (thrown) => {
      const error = isRepoyokeError(thrown) ? thrown : new RepoyokeError('unexpected', messageOf(thrown));
      return { output: error.output, error: error.toJSON(), report: error.report };
    },
  );
}

export function replay({ output, error, report }: Ending): CommandOutput {
  if (!error) return output!;
  throw Object.assign(new RepoyokeError(error.kind, error.message, { ...error, output }), { report });
}
