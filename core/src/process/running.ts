import { readdirSync, readFileSync } from 'node:fs';
import { errorCode } from '../support/files.ts';
import { exec } from './exec.ts';

// What the OS knows about running processes. Linux has /proc; elsewhere `ps` and signal 0 have to do.

const HAS_PROC = process.platform === 'linux';

/** When a process started, which tells it from a later one with the same id. Undefined once it has ended. */
export async function startTimeOf(pid: number): Promise<string | undefined> {
  if (HAS_PROC) return statOf(pid)?.startTime;
  if (!signal(pid, 0)) return undefined;
  const { stdout } = await exec('/bin/ps', ['-o', 'lstart=', '-p', String(pid)], { env: { LC_ALL: 'C', TZ: 'UTC' } });
  return stdout.replaceAll(/\W/g, '') || undefined;
}

/** What to signal to reach a process group and, on Linux, whatever left it but still has `variable` set. */
export function findProcesses(group: number | undefined, variable: string): number[] {
  const groupLives = group !== undefined && signal(-group, 0);
  if (!HAS_PROC) return groupLives ? [-group] : [];
  const pids = readdirSync('/proc')
    .map(Number)
    .filter((pid) => pid > 0 && pid !== process.pid);
  return pids.filter(
    (pid) => (groupLives && statOf(pid)?.group === group) || readProc(pid, 'environ').includes(variable),
  );
}

/** False when there is no such process. */
export function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch (error) {
    return errorCode(error) === 'EPERM';
  }
}

function statOf(pid: number): { group: number; startTime: string } | undefined {
  const stat = readProc(pid, 'stat');
  // The name before these fields may hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return stat && fields[0] !== 'Z' ? { group: Number(fields[2]), startTime: fields[19]! } : undefined;
}

/** Empty for a process that has ended or is another user's. */
function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'latin1');
  } catch {
    return '';
  }
}

export function isProcessAlive(pid: number): boolean {
  return signal(pid, 0);
}
