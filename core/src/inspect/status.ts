import type { TaskReport } from '../contract/report.ts';
import { isRepoyokeError } from '../errors.ts';
import { holderOf } from '../process/lock.ts';
import type { Runtime } from '../runtime.ts';
import type { TaskRecord } from '../store/record.ts';
import { mapConcurrently, Memo } from '../support/concurrency.ts';
import { awaitsMerge } from '../task/kept.ts';
import { reportOf } from '../task/report.ts';

export function taskStatus(runtime: Runtime, id: string, { changes = false } = {}): Promise<TaskReport> {
  return statusOf(runtime, runtime.store.require(id), changes);
}

/** Those that are unfinished or await a merge, oldest first. A record that cannot be read is reported, and hides no other. */
export async function listTasks(runtime: Runtime, { all = false, changes = false } = {}): Promise<TaskReport[]> {
  const records = runtime.store.ids().flatMap((id) => {
    try {
      return runtime.store.read(id) ?? [];
    } catch (error) {
      if (!isRepoyokeError(error)) throw error;
      runtime.emit({ type: 'warning', text: error.message });
      return [];
    }
  });
  const memo = new Memo();
  records.sort((a, b) => (a.created_at < b.created_at ? -1 : 1));
  const reports = await mapConcurrently(records, async (record): Promise<TaskReport[]> => {
    if (all || record.step !== null) return [await statusOf(runtime, record, changes)];
    if (await holderOf(runtime.store.attendLock(record.id))) return [await statusOf(runtime, record, changes)];
    if (!(await awaitsMerge(runtime, record, memo))) return [];
    return [{ ...(await statusOf(runtime, record, changes)), why: 'Its branches are kept, and not merged yet.' }];
  });
  return reports.flat();
}

async function statusOf(runtime: Runtime, record: TaskRecord, live: boolean): Promise<TaskReport> {
  const { store } = runtime;
  const isHeld = record.busy && (await holderOf(store.lock(record.id))) !== undefined;
  // A holder that has ended since the record was read would look like one that died.
  const later = record.busy && !isHeld ? store.read(record.id) : undefined;
  if (later && later.updated_at !== record.updated_at) return statusOf(runtime, later, live);

  const attendant = await holderOf(store.attendLock(record.id));
  const isRunning = isHeld || (attendant !== undefined && attendant !== process.pid);
  const report = reportOf(store, record, isRunning ? 'running' : undefined);
  const run = report.agent_runs.at(-1);
  // The record holds a run in progress as it would have to stand after a kill.
  if (isHeld && record.step === 'agent' && record.processes.length > 0 && run?.duration_ms === 0)
    Object.assign(run, { failure: null, duration_ms: Date.now() - Date.parse(run.started_at) });
  if (!live || record.step === null) return report;
  const { liveChanges } = await import('./diff.ts');
  const changes = await liveChanges(runtime, record, report.changes).catch((error) => {
    // The holder may be taking the very files away that are being read.
    if (isHeld) return report.changes;
    throw error;
  });
  return { ...report, changes };
}
