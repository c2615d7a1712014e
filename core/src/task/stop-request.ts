import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { holderOf, waitForLock, type Unlock } from '../process/lock.ts';
import { isProcessAlive } from '../process/running.ts';
import { stopRecordedProcesses } from '../process/stop.ts';
import type { Store } from '../store/store.ts';
import { readIfPresent, removeFile, writePrivateFile } from '../support/files.ts';

// How `stop` and `release` reach the command that holds a task. The holder is never signalled: it may be a batch, with
// other tasks. It finds the request, runs its guards and lets go by itself.

/** The transition that the task is to end with. */
export type StopRequest = 'stopped' | 'released';

export const STOP_POLL_MS = 100;

function requestFile(store: Store, id: string): string {
  return join(store.stateFolder(id), 'stop-requested');
}

/** A request whose asker has died no longer counts, or it would stop every later command. */
export function stopRequestFor(store: Store, id: string): StopRequest | undefined {
  const [request, asker] = readIfPresent(requestFile(store, id))?.split(' ') ?? [];
  return asker && isProcessAlive(Number(asker)) ? (request as StopRequest) : undefined;
}

/** Takes the task's lock, once all that ran in the task has ended. */
export async function interruptHolder(store: Store, id: string, request: StopRequest): Promise<Unlock> {
  const ask = async (): Promise<void> => {
    writePrivateFile(requestFile(store, id), `${request} ${process.pid}`);
    await Promise.all(store.require(id).processes.map(stopRecordedProcesses));
  };
  try {
    // Also for what a dead holder left running.
    await ask();
    while (await holderOf(store.attendLock(id))) await sleep(STOP_POLL_MS).then(ask);
    return await waitForLock(store.lock(id), ask);
  } finally {
    removeFile(requestFile(store, id));
  }
}
