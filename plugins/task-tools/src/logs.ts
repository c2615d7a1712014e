import { createReadStream, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { CommandInput, CommandOutput } from '@repoyoke/core';
import { printable } from '@repoyoke/core/helpers';

const POLL_MS = 200;

/** Streams the log, so that its size does not matter. With `--json` it only names the files. */
export async function showLogs({ project, args, options, json }: CommandInput): Promise<CommandOutput> {
  const id = project.taskId(args[0] as string | undefined);
  const report = await project.status(id);
  const progressLog = join((await project.task(id)).stateFolder, 'logs', 'agent.log');
  const output = { data: { task: id, log: progressLog, agent_runs: report.agent_runs }, text: '' };
  if (json) return output;

  const file = options.raw ? (report.agent_runs.at(-1)?.log ?? '') : progressLog;
  let start = 0;
  for (let running = true; running;) {
    running = options.follow === true && (await project.status(id)).state === 'running';
    const size = statSync(file, { throwIfNoEntry: false })?.size;
    if (size !== undefined) {
      // A full log starts afresh.
      if (size < start) start = 0;
      const stream = createReadStream(file, { start, encoding: 'utf8' });
      for await (const text of stream) process.stdout.write(printable(text));
      start += stream.bytesRead;
    }
    if (running) await sleep(POLL_MS);
  }
  if (start === 0) process.stderr.write(`No agent has printed anything in ${id}.\n`);
  return output;
}
