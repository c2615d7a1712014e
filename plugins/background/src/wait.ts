import { setTimeout as sleep } from 'node:timers/promises';
import { isRepoyokeError } from '@repoyoke/core';
import type { CommandInput, CommandOutput, ErrorKind, PluginContext, Project, State, TaskReport } from '@repoyoke/core';
import {
  firstLine,
  listSome,
  nextLine,
  out,
  paintState,
  paragraphs,
  printableLine,
  table,
} from '@repoyoke/core/helpers';
import { replay, type Ending } from './ending.ts';
import { readJob } from './jobs.ts';

export const POLL_MS = 200;

/** For a task whose last command left no error, as one that was killed does. */
const KIND_OF_STATE: Partial<Record<State, ErrorKind>> = {
  failed: 'unexpected',
  partial: 'unexpected',
  blocked: 'blocked',
  conflict: 'conflict',
  released: 'refused',
};

/** With one task it ends as that task's command did. With several, as the first of them that failed. */
export async function wait({ project, args }: CommandInput, context: PluginContext): Promise<CommandOutput> {
  const ids = [...new Set(args[0] as string[])];
  // A mistyped id is refused now, and not after the wait for the others.
  for (const id of ids) if (!readJob(context, id)) await project.status(id);
  const endings: (Ending & { id: string })[] = [];
  for (const id of ids) endings.push({ id, ...(await waitFor(project, context, id)) });
  if (endings.length === 1) return replay(endings[0]!);

  const rows = endings.map(({ id, report, error }) => [
    id,
    paintState(out, report?.state ?? 'not started'),
    printableLine(firstLine(error?.message ?? '')),
  ]);
  const failed = endings.filter(({ error }) => error);
  return replay({
    output: { data: { tasks: endings.flatMap(({ report }) => report ?? []) }, text: paragraphs(table(rows)) },
    error: failed[0] && { ...failed[0].error!, message: `Not finished: ${listSome(failed.map(({ id }) => id))}.` },
  });
}

async function waitFor(project: Project, context: PluginContext, id: string): Promise<Ending> {
  for (; ; await sleep(POLL_MS)) {
    if (readJob(context, id)?.isAtWork) continue;
    // A task that a batch never started has no record.
    const report = await project.status(id).catch(async (error) => {
      if (!isRepoyokeError(error) || error.reason !== 'unknown-task' || !readJob(context, id)) throw error;
    });
    const job = readJob(context, id);
    if (report?.state === 'running' || job?.isAtWork) continue;
    const wasKilled = report?.state === 'failed' && !report.error;
    if (job?.ending && !wasKilled) return { report: report || undefined, ...job.ending };
    if (report && (!job || job.ending === null || wasKilled)) return endingOfTask(report);
    const message = `The background process of ${id} was killed.`;
    const hints = ['Run the same command again to go on.'];
    return { report: report || undefined, error: { kind: 'unexpected', reason: 'killed', message, hints } };
  }
}

function endingOfTask(report: TaskReport): Ending {
  const { task, state, why, next } = report;
  const kind = KIND_OF_STATE[state];
  const error = report.error ?? (kind && { kind, message: why ?? `${task} is ${state}.`, hints: next ? [next] : [] });
  if (error) return { report, error };
  const text = paragraphs(`${out.bold(task)} ${paintState(out, state)}`, nextLine(next));
  return { report, output: { data: report, text } };
}
