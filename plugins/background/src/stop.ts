import { setTimeout as sleep } from 'node:timers/promises';
import { RepoyokeError } from '@repoyoke/core';
import type { CommandDefinition, CommandInput, CommandOutput, PluginContext } from '@repoyoke/core';
import { nextLine, paragraphs, signal } from '@repoyoke/core/helpers';
import { isAlive, readJob } from './jobs.ts';
import { POLL_MS } from './wait.ts';

/** Core's `stop` knows only of what runs now, and a detached batch also has tasks that it has yet to run. */
export async function stop(
  command: CommandDefinition,
  input: CommandInput,
  context: PluginContext,
): Promise<CommandOutput> {
  const { project, args, options } = input;
  const id = project.taskId(args[0] as string | undefined);
  const job = readJob(context, id);
  if (!options.batch) {
    const isWaiting = job?.isBatch && job.isAtWork && (await project.status(id).catch(() => {}))?.state !== 'running';
    if (!isWaiting) return command.run(input);
    throw new RepoyokeError('refused', `${id} is waiting for its turn in a batch.`, {
      hints: [`repoyoke stop ${id} --batch`],
    });
  }
  if (!job?.isBatch || !isAlive(job))
    throw new RepoyokeError('usage', `${id} is in no detached batch that is running.`, {
      hints: [`repoyoke stop ${id}`],
    });

  signal(job.pid, 'SIGTERM');
  while (isAlive(job)) await sleep(POLL_MS);
  const text = paragraphs(
    'The batch has stopped. Its work is kept: run it again to go on.',
    nextLine('repoyoke status'),
  );
  return { data: { tasks: await project.list() }, text };
}
