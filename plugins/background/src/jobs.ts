import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { PluginContext, ProgressEvent } from '@repoyoke/core';
import { parseJson, readIfPresent, isStillRunning, writePrivateFile } from '@repoyoke/core/helpers';
import type { Ending } from './ending.ts';

/** What a detached command has to do with one task. */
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

export function writeJob(context: PluginContext, id: string, job: Job): void {
  writePrivateFile(jobFile(context, id), JSON.stringify(job));
}

/** The task's detached command, if that was the last to work on it. */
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

/** A later command has worked on the task, so that `wait` is to tell how that one went. */
export function forgetEndedJob(context: PluginContext, id: string): void {
  if (readJob(context, id)?.isAtWork === false) rmSync(jobFile(context, id), { force: true });
}
