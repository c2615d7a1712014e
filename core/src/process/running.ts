import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { errorCode } from '../support/files.ts';

// What the OS knows about running processes. Linux has /proc; elsewhere `ps` and signal 0 have to do.

export const HAS_PROC = process.platform === 'linux';

/** Tells a running process from any later one that gets its id: its start on Linux, and elsewhere the time now. */
export function stampOf(pid: number): string | undefined {
  return HAS_PROC ? statOf(pid)?.startTime : String(Date.now());
}

/** Whether the process that was stamped still runs. Undefined when its id is in use, and the OS does not say by whom. */
export function isStillRunning(pid: number, stamp: string): boolean | undefined {
  if (HAS_PROC) return statOf(pid)?.startTime === stamp;
  if (!signal(pid, 0)) return false;
  const [, state, start] = /^\s*(\S+)\s+(.+)/.exec(ps('-o', 'stat=', '-o', 'lstart=', '-p', String(pid))) ?? [];
  const age = Number(stamp) - Date.parse(`${start} UTC`);
  // `ps` gives whole seconds.
  return Number.isNaN(age) ? undefined : age > -1000 && !state!.startsWith('Z');
}

/** What to signal to reach a process group, and whatever left it but still has `variable` set. */
export function findProcesses(group: number | undefined, variable: string): number[] {
  const groupLives = group !== undefined && signal(-group, 0);
  if (HAS_PROC) {
    return otherProcesses().filter(
      (pid) => (groupLives && statOf(pid)?.group === group) || readProc(pid, 'environ').includes(variable),
    );
  }
  // `e` puts each process's environment after its command.
  const listing = ps('axeww', '-o', 'pid=', '-o', 'pgid=', '-o', 'stat=', '-o', 'command=');
  if (!listing) return groupLives ? [-group] : [];
  return [...listing.matchAll(/^ *(\d+) +(\d+) +[^Z ].*/gm)]
    .filter(([line, pid, pgid]) => Number(pid) !== process.pid && (Number(pgid) === group || line.includes(variable)))
    .map(([, pid]) => Number(pid));
}

/** False when there is no such process. */
export function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch (error) {
    return errorCode(error) === 'EPERM';
  }
}

export function isProcessAlive(pid: number): boolean {
  return signal(pid, 0);
}

/** Linux only. */
export function otherProcesses(): number[] {
  return readdirSync('/proc')
    .map(Number)
    .filter((pid) => pid > 0 && pid !== process.pid);
}

/** Empty for a process that has ended or is another user's. */
export function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'latin1');
  } catch {
    return '';
  }
}

function statOf(pid: number): { group: number; startTime: string } | undefined {
  const stat = readProc(pid, 'stat');
  // The name before these fields may hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return stat && fields[0] !== 'Z' ? { group: Number(fields[2]), startTime: fields[19]! } : undefined;
}

/** Empty where it cannot run, as in macOS's sandbox. It blocks, since a second Ctrl-C leaves no time to wait. */
function ps(...args: string[]): string {
  const env = { LC_ALL: 'C', TZ: 'UTC' };
  return spawnSync('/bin/ps', args, { env, encoding: 'latin1', maxBuffer: Infinity }).stdout ?? '';
}
