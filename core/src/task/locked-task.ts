import { existsSync } from 'node:fs';
import type { TaskReport } from '../contract/report.ts';
import { asRepoyokeError, messageOf, RepoyokeError } from '../errors.ts';
import { holderOf, tryLock, type Unlock } from '../process/lock.ts';
import { stopRecordedProcesses } from '../process/stop.ts';
import type { Runtime } from '../runtime.ts';
import type { TaskRecord } from '../store/record.ts';
import { checkTaskId } from '../store/store.ts';
import { emptyTrash } from '../store/trash.ts';
import { mapStrings } from '../support/redact.ts';
import { recordEvidence } from './evidence.ts';
import { putBackWhatHooksTook } from './format-1.ts';
import { hasKeptBranch } from './kept.ts';
import { transitions } from './lifecycle.ts';
import { OpenTask } from './open-task.ts';
import { bringBack } from './out-of-reach.ts';
import { assertPrepared, refuseInsideAgent, type Precondition } from './preconditions.ts';
import { reportOf } from './report.ts';
import { stopRequestFor } from './stop-request.ts';
import { removeTempFolders } from './temp-folders.ts';

/** A command that changes an existing task: it holds the lock and settles the record however `action` ends. */
export function changeTask(
  runtime: Runtime,
  id: string,
  action: (task: OpenTask) => Promise<void>,
  { needs = [], givesUp = false }: { needs?: Precondition[]; givesUp?: boolean } = {},
): Promise<TaskReport> {
  if (needs.includes('person')) refuseInsideAgent(runtime);
  runtime.store.require(id);
  return withTaskLock(runtime, id, async () => {
    const task = await (givesUp ? openTaskToGiveUp : openTask)(runtime, runtime.store.require(id));
    return workOn(task, () => {
      if (needs.includes('worktrees')) assertPrepared(task);
      return action(task);
    });
  });
}

export async function withTaskLock<Result>(
  runtime: Runtime,
  id: string,
  action: () => Promise<Result>,
  acquire = (): Promise<Unlock> => lockOrRefuse(runtime.store.lock(id), id),
): Promise<Result> {
  checkTaskId(id);
  runtime.store.claim(runtime.config.project.source);
  const unlock = await acquire();
  try {
    return await action();
  } finally {
    unlock();
    await emptyTrash(runtime.store);
  }
}

/** With the config and the plugins that the task was started with, so that no guard or validation drops out unasked. */
export async function openTask(runtime: Runtime, record: TaskRecord): Promise<OpenTask> {
  if (record.step === null && !hasKeptBranch(record)) return new OpenTask(runtime, record);
  const configFile = (runtime.isConfigNamed ? null : record.config_file) ?? runtime.config.file;
  if (configFile && !existsSync(configFile)) {
    throw new RepoyokeError(
      'config',
      `${record.id} was started with ${configFile}, which is gone. Nothing was changed.`,
      {
        hints: ['Bring it back, or name the config to go on with: --config <file>'],
      },
    );
  }
  record.config_file = configFile;
  const isSame =
    configFile === runtime.config.file && record.plugin_flags.every((flag) => runtime.flags.includes(flag));
  return new OpenTask(isSame ? runtime : await runtime.reopen({ configFile, flags: record.plugin_flags }), record);
}

/** Giving a task up lands nothing, so it must not depend on a config or a plugin that is gone. */
export function openTaskToGiveUp(runtime: Runtime, record: TaskRecord): Promise<OpenTask> {
  return openTask(runtime, record).catch(() => new OpenTask(runtime, record));
}

/** Call it while holding the task's lock. */
export async function workOn(task: OpenTask, action: (task: OpenTask) => Promise<void>): Promise<TaskReport> {
  const { record, runtime } = task;
  let error: RepoyokeError | undefined;
  try {
    await takeOver(task);
    await action(task);
  } catch (thrown) {
    error = asRepoyokeError(thrown);
  }
  try {
    for (const cleanUp of task.cleanUps.splice(0)) await cleanUp();
    // A task that was refused before it had anything has taken its record away again.
    if (record.step !== null || record.repos.length > 0 || !error) await recordOutcome(task, error);
  } catch (thrown) {
    if (error) runtime.emit({ type: 'warning', task: task.id, text: asRepoyokeError(thrown).message });
    error ??= asRepoyokeError(thrown);
  }
  task.dispose();
  const report = reportOf(runtime.store, record);
  if (!error) return report;
  if (record.step !== null || record.repos.length > 0) error.report = report;
  throw error;
}

export async function lockOrRefuse(lock: string, id: string): Promise<Unlock> {
  const unlock = await tryLock(lock);
  if (unlock) return unlock;
  throw new RepoyokeError('refused', `${id} is busy: process ${await holderOf(lock)} is working on it.`, {
    reason: 'busy',
    hints: [`repoyoke logs ${id} --follow`, `repoyoke stop ${id}`],
  });
}

/** Stops what a dead holder left running before anything is read. */
async function takeOver(task: OpenTask): Promise<void> {
  const { record } = task;
  await Promise.all(record.processes.map(stopRecordedProcesses));
  bringBack(task);
  record.processes = [];
  // Once the work has landed, the record keeps saying which guards it passed.
  if (record.step !== null && record.step !== 'remove') noteGuards(task);
  task.mark('commandStarted');
  await putBackWhatHooksTook(task);
}

export function noteGuards({ record, runtime }: OpenTask): void {
  const loaded = runtime.reports.filter(({ taps }) => taps.includes('checkProtected'));
  const asObjects = loaded.filter(({ source }) => source === 'library').map(({ name }) => name);
  record.object_guards = [...new Set([...record.object_guards, ...asObjects])];
  record.guards = {
    on: loaded.map(({ name }) => name),
    off: runtime.reports.filter(({ enabled }) => !enabled).map(({ name }) => name),
  };
}

async function recordOutcome(task: OpenTask, error: RepoyokeError | undefined): Promise<void> {
  const { record } = task;
  const request = error?.reason === 'interrupted' ? stopRequestFor(task.runtime.store, task.id) : undefined;
  if (request === 'released') error!.hints.splice(0, Infinity, `repoyoke restore ${task.id}`);
  if (error?.hints.length === 0 && record.step !== null) error.hints.push(`repoyoke resume ${task.id}`);
  if (error) error.message = task.redact(error.message);
  error?.hints.splice(0, Infinity, ...error.hints.map((hint) => task.redact(hint)));
  if (task.isRehearsal) transitions.rehearsalEnded(record);
  else transitions.commandEnded(record, error && structuredClone(error.toJSON()));
  if (request) transitions[request](record);
  try {
    if (record.repos.length > 0) await recordEvidence(task).finally(() => tellPlugins(task));
  } finally {
    removeTempFolders(task);
    task.save();
  }
}

/** The command's outcome stands, whatever a listener does. `error` is one that the record does not keep. */
export async function tellPlugins(task: OpenTask, error?: RepoyokeError): Promise<void> {
  const report = reportOf(task.runtime.store, task.record);
  if (error) report.error = mapStrings(error.toJSON(), (text) => task.redact(text));
  await task.hooks.afterCommand.promise({ task: task.view, report }).catch((thrown) => task.warn(messageOf(thrown)));
}
