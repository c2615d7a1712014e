import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { PluginContext, ProgressEvent, TaskReport } from '@repoyoke/core';
import { parseJson, readIfPresent, stampOf, isStillRunning, writePrivateFile } from '@repoyoke/core/helpers';
import type { Ending } from './ending.ts';

/** What a command has to do with one task. One in the foreground is on file only once it has failed. */
export interface Job {
  pid: number;
  /** Tells the process from a later one with its id. */
  stamp: string;
  isBatch: boolean;
  /** Null where a batch is done with the task, whose own report says how it went. */
  ending?: Ending | null;
}

/** For the whole process: a task that remembers other plugins opens the project again, with hooks of its own. */
export const progressOfJob: { listener?(event: ProgressEvent): void } = {};

function jobFile({ dataFolder }: PluginContext, id: string): string {
  return join(dataFolder, 'jobs', `${id.replaceAll('/', '%2F')}.json`);
}

export function ownJob(isBatch: boolean): Job {
  return { pid: process.pid, stamp: stampOf(process.pid)!, isBatch };
}

export function writeJob(context: PluginContext, id: string, job: Job): void {
  writePrivateFile(jobFile(context, id), JSON.stringify(job));
}

export function readJob(context: PluginContext, id: string): (Job & { isAtWork: boolean }) | undefined {
  const read = (): Job | undefined => parseJson(readIfPresent(jobFile(context, id)) ?? '') as Job | undefined;
  const job = read();
  if (!job) return undefined;
  if (job.ending === undefined && isAlive(job)) return { ...job, isAtWork: true };
  // It may have written its ending, and gone, since it was read.
  return { ...job, ...read(), isAtWork: false };
}

export function isAlive({ pid, stamp }: Job): boolean {
  return isStillRunning(pid, stamp) !== false;
}

/**
 * `wait` is to tell how the latest command went, also one in the foreground. Its error is kept here, since a task that
 * is finished keeps none.
 */
export function noteCommandEnded(context: PluginContext, report: TaskReport): void {
  const { task, error } = report;
  if (readJob(context, task)?.isAtWork) return;
  if (error) writeJob(context, task, { ...ownJob(false), ending: { error } });
  else rmSync(jobFile(context, task), { force: true });
}
