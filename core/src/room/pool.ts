import { mkdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { tryLock, type Unlock } from '../process/lock.ts';
import type { Store } from '../store/store.ts';
import { trash } from '../store/trash.ts';
import { listFolder, readIfPresent, writePrivateFile } from '../support/files.ts';
import { parseJson } from '../support/json.ts';
import { hasLanded } from '../task/lifecycle.ts';

// Rooms are numbered folders that keep their paths, so that virtual environments and incremental builds stay valid.

/** What a room was last used for. */
export interface RoomUse {
  task: string;
  /** The key of the validated trees, `base` for trees that had landed already, or null for any others. */
  held: string | null;
  /** The repos that were cleared for it. The others still have what an earlier use left. */
  repos?: string[];
}

export interface Claim {
  folder: string;
  /** Whether the room's last use had these repos, and only trees that have landed. */
  heldLanded(repos: string[]): boolean;
  noteUse(use: Omit<RoomUse, 'task'>): void;
  release: Unlock;
}

/** The first room that nobody uses, which is the likeliest to be warm. */
export async function claimRoom(store: Store, task: string): Promise<Claim> {
  for (let number = 1; ; number++) {
    const folder = join(store.root, 'rooms', String(number));
    const release = await lockIfIdle(store, folder, task);
    if (!release) continue;
    mkdirSync(folder, { recursive: true });
    return {
      folder,
      heldLanded: (repos) => hasLandedSince(store, lastUse(folder), repos),
      noteUse: (use) => writePrivateFile(join(folder, 'use.json'), JSON.stringify({ task, ...use } satisfies RoomUse)),
      release,
    };
  }
}

export async function dropIdleRooms(store: Store, dryRun: boolean): Promise<number> {
  let count = 0;
  for (const name of listFolder(join(store.root, 'rooms'))) {
    const folder = join(store.root, 'rooms', name);
    const release = await lockIfIdle(store, folder);
    if (!release) continue;
    count++;
    if (!dryRun) trash(store, folder);
    release();
  }
  return count;
}

/** A killed command's programs may still be writing in its room, until the next command on that task stops them. */
async function lockIfIdle(store: Store, folder: string, forTask?: string): Promise<Unlock | undefined> {
  const unlock = await tryLock(join(store.root, 'locks', 'rooms', basename(folder)));
  const user = unlock && lastUse(folder)?.task;
  if (!user || user === forTask || !store.peek(user)?.processes.length) return unlock;
  return void unlock();
}

/** A note that a power cut left empty counts as none. */
function lastUse(folder: string): RoomUse | undefined {
  return parseJson(readIfPresent(join(folder, 'use.json')) ?? '') as RoomUse | undefined;
}

function hasLandedSince(store: Store, use: RoomUse | undefined, repos: string[]): boolean {
  if (!use?.held || !repos.every((name) => use.repos?.includes(name))) return false;
  if (use.held === 'base') return true;
  const record = store.peek(use.task);
  return (
    record?.validated === use.held && !record.released && hasLanded(record) && [null, 'remove'].includes(record.step)
  );
}
