import { mkdirSync, statSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import type { Checkout, Layout } from './layout.ts';
import { sealFolders } from './seal.ts';
import type { Seal } from './seal.ts';

/** Git must compare all that it knows of a file, and write a whole index that stands alone. */
const EXACT = {
  'core.trustctime': 'true',
  'core.checkStat': 'default',
  'core.splitIndex': 'false',
  'core.sparseCheckout': 'false',
  'index.sparse': 'false',
};

/** The longest step of the clock that Linux stamps files with. */
const CLOCK_TICK_MS = 10;
/** Past this, a time lies in another second than an earlier one, even where times are kept to two seconds. */
export const SECOND_PASSED_MS = 2000;

/** Brings the files and the index to the commit. Git rewrites each file that differs from what the index recorded. */
export async function checkOut({ git, commit, root }: Checkout, index: string): Promise<void> {
  await git.bytes([`--work-tree=${root}`, 'read-tree', '--reset', '-u', '--no-recurse-submodules', commit], {
    config: EXACT,
    env: { GIT_INDEX_FILE: index },
  });
}

/** Makes a folder and gives the time of that by the file system's clock, which need not be this process's. */
export function makeTimedFolder(folder: string): number {
  mkdirSync(folder, { recursive: true });
  return statSync(folder).ctimeMs;
}

/** Seals a checkout that began at `startedAt`, and makes the new folder `record` to hold the seal. */
export async function sealCheckout(root: string, layout: Layout, startedAt: number, record: string): Promise<Seal> {
  const tick = delay(CLOCK_TICK_MS);
  const paths = [...layout.folders, ...layout.submodules];
  // Git never writes a file in place, so the folder of a new file is as new.
  const folders = sealFolders(root, paths, (_, ctimeMs) => ctimeMs > startedAt - SECOND_PASSED_MS);
  await tick;
  const sealedAt = makeTimedFolder(record);
  if (folders.some(({ ctimeMs }) => ctimeMs >= sealedAt)) throw new Error('the file system keeps time too coarsely');
  return { key: layout.key, sealedAt, folders };
}
