import { mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode, listFolder, removeFile, removeIfEmpty } from '../support/files.ts';
import { isStillRunning, stampOf } from './running.ts';

// A lock is a folder with one file in it, named after the process that holds it. A rename onto a missing or empty
// folder succeeds for exactly one process. Taking over from a dead holder removes that holder's file by name, so it
// can never remove the lock of whoever came first.

export type Unlock = () => void;

/** The process id of a live holder. */
export async function holderOf(lock: string): Promise<number | undefined> {
  const name = listFolder(lock).find(mayBeAlive);
  return name === undefined ? undefined : Number.parseInt(name);
}

export async function tryLock(lock: string): Promise<Unlock | undefined> {
  const name = `${process.pid}-${stampOf(process.pid)}`;
  for (const holder of listFolder(lock)) {
    if (mayBeAlive(holder)) return undefined;
    removeFile(join(lock, holder));
  }
  mkdirSync(dirname(lock), { recursive: true });
  const claim = mkdtempSync(`${lock}-`);
  try {
    writeFileSync(join(claim, name), '');
    renameSync(claim, lock);
  } catch (error) {
    rmSync(claim, { recursive: true, force: true });
    if (errorCode(error) === 'ENOTEMPTY' || errorCode(error) === 'EEXIST') return undefined;
    throw error;
  }
  return () => {
    removeFile(join(lock, name));
    removeIfEmpty(lock);
  };
}

/** Waits its turn. `onWait` runs between tries, and ends the wait by throwing. */
export async function waitForLock(lock: string, onWait?: () => void | Promise<void>): Promise<Unlock> {
  for (let pause = 4; ; pause = Math.min(pause * 1.5, 120)) {
    const unlock = await tryLock(lock);
    if (unlock) return unlock;
    await onWait?.();
    await sleep(pause * (0.5 + Math.random()));
  }
}

export async function withLock<Result>(
  lock: string,
  action: () => Promise<Result>,
  onWait?: () => void,
): Promise<Result> {
  const unlock = await waitForLock(lock, onWait);
  try {
    return await action();
  } finally {
    unlock();
  }
}

/** In doubt the lock holds. */
function mayBeAlive(holder: string): boolean {
  const [pid, stamp] = holder.split('-');
  return stamp !== undefined && isStillRunning(Number(pid), stamp) !== false;
}
