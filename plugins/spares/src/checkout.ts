import { chmodSync, mkdirSync, statSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import type { FolderStamp } from '@repoyoke/core';
import type { Checkout } from './layout.ts';
import type { Seal } from './seal.ts';

/** Git must compare all that it knows of a file, and write a whole index that stands alone. */
const EXACT = {
  'core.trustctime': 'true',
  'core.checkStat': 'default',
  'core.splitIndex': 'false',
  'core.sparseCheckout': 'false',
  'index.sparse': 'false',
};

/** Linux stamps files with a clock that steps at least every 10 ms. */
const MOST_WAITS_FOR_TICK = 20;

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

/** Seals a checkout that has just ended, and makes the new folder `record` to hold the seal. */
export async function sealCheckout(
  key: string,
  stamps: FolderStamp[],
  isYoung: (folder: FolderStamp) => boolean,
  record: string,
): Promise<Seal> {
  const endedAt = makeTimedFolder(record);
  for (let waits = 0; waits < MOST_WAITS_FOR_TICK; waits++) {
    chmodSync(record, 0o700);
    const sealedAt = statSync(record).ctimeMs;
    if (sealedAt > endedAt)
      return { key, sealedAt, folders: stamps.map((stamp) => ({ ...stamp, young: isYoung(stamp) })) };
    await delay(1);
  }
  throw new Error('the file system keeps time too coarsely');
}
