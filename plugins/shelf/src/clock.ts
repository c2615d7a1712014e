import { chmodSync, mkdirSync, statSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';

// Times by the file system's clock, which need not be this process's.

/** Linux stamps files with a clock that steps at least every 10 ms. */
const MOST_WAITS_FOR_TICK = 20;

/** Makes a new folder, and gives the time of that. */
export function makeTimedFolder(folder: string): number {
  mkdirSync(folder, { recursive: true });
  return statSync(folder).ctimeMs;
}

/** Makes a new folder, and gives a time that is later than all that was written so far and earlier than any change to come. */
export async function drawLineInTime(folder: string): Promise<number> {
  const before = makeTimedFolder(folder);
  for (let waits = 0; waits < MOST_WAITS_FOR_TICK; waits++) {
    chmodSync(folder, 0o700);
    const after = statSync(folder).ctimeMs;
    // Far enough apart that rounding cannot move the line past either.
    if (after > before + 0.01) return (before + after) / 2;
    await delay(1);
  }
  throw new Error('the file system keeps time too coarsely');
}
