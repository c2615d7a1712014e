import { setTimeout as sleep } from 'node:timers/promises';
import { findProcesses, isStillRunning, signal } from './running.ts';

export const MARKER_VARIABLE = 'REPOYOKE_RUN';

/** Enough to find a command and all that it started, also from another process. */
export interface ProcessTrace {
  /** The value of `MARKER_VARIABLE` in its environment. */
  marker: string;
  pid?: number;
  /** From `stampOf`. */
  start?: string;
}

/** Agent CLIs need this long to take their placeholder files and git locks away. */
const GRACE_MS = 5000;
const POLL_MS = 15;

/** Ends the command's process group and its strays: SIGTERM first, SIGKILL for what is left after the grace. */
export async function stopProcesses({ marker, pid }: ProcessTrace): Promise<void> {
  const find = (): number[] => findProcesses(pid, `${MARKER_VARIABLE}=${marker}`);
  let warned: number[] = [];
  const started = Date.now();
  for (let left = find(); left.length > 0 && Date.now() - started < GRACE_MS * 2; left = find()) {
    if (Date.now() - started > GRACE_MS) for (const target of left) signal(target, 'SIGKILL');
    // What a warned process starts is its clean-up, and is left alone for as long as that process lives.
    else if (!left.some((target) => warned.includes(target)))
      for (const target of (warned = left)) signal(target, 'SIGTERM');
    await sleep(POLL_MS);
  }
}

export function killProcesses({ marker, pid }: ProcessTrace): void {
  for (const target of findProcesses(pid, `${MARKER_VARIABLE}=${marker}`)) signal(target, 'SIGKILL');
}

/** `stopProcesses` for a trace from a record, whose process id may be somebody else's by now. */
export async function stopRecordedProcesses({ marker, pid, start }: ProcessTrace): Promise<void> {
  const stillOurs = pid !== undefined && start !== undefined && isStillRunning(pid, start);
  await stopProcesses({ marker, pid: stillOurs ? pid : undefined });
}
