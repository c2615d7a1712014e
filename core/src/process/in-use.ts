import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readlinkSync } from 'node:fs';
import { otherProcesses, readProc } from './running.ts';

/**
 * The paths that other processes can still write to after a rename, in one text: their working folders and, where there
 * is a /proc, their open files and their mounts, such as a container's.
 */
export function pathsInUse(): string {
  if (!existsSync('/proc/self/cwd')) {
    const args = ['-n', '-P', '-w', '-a', '-d', 'cwd', '-p', `^${process.pid}`, '-F', 'n'];
    return spawnSync('/usr/sbin/lsof', args, { cwd: '/', encoding: 'latin1' }).stdout ?? '';
  }
  return otherProcesses()
    .flatMap((pid) => {
      const descriptors = ifVisible(() => readdirSync(`/proc/${pid}/fd`)) ?? [];
      const links = ['cwd', ...descriptors.map((number) => `fd/${number}`)];
      return [
        readProc(pid, 'mountinfo'),
        ...links.map((link) => ifVisible(() => readlinkSync(`/proc/${pid}/${link}`))),
      ];
    })
    .join('\n');
}

/** A process may have ended, or be another user's. */
function ifVisible<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
