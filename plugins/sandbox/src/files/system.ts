import { join } from 'node:path';
import { entriesOf, statOf } from './view.ts';
import type { View } from './view.ts';

const SYSTEM = [
  ['/usr', '/etc', '/sys', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32'],
  ['/nix/store', '/gnu/store', '/run/current-system', '/snap', '/opt/google', '/opt/microsoft'],
  ['/var/lib/ca-certificates', '/var/lib/gems', '/var/cache/fontconfig'],
].flat();

const [OTHERS_READ, OTHERS_ENTER] = [0o004, 0o001];

let rootsSecrets: string[] | undefined;

export function showSystem(view: View): void {
  for (const path of SYSTEM) view.show(path);
  // Where its own settings have an owner with no name in the sandbox, ssh refuses to start.
  view.hide('/etc/ssh');
  view.hide('/usr/local/var');
  if (process.getuid?.() === 0) for (const path of (rootsSecrets ??= closedToOthers('/etc'))) view.hide(path);
}

/** The topmost files and folders that only their owner or group may read. */
export function closedToOthers(folder: string): string[] {
  return entriesOf(folder).flatMap((entry) => {
    if (entry.isSymbolicLink()) return [];
    const path = join(folder, entry.name);
    if (!((statOf(path)?.mode ?? 0) & (entry.isDirectory() ? OTHERS_ENTER : OTHERS_READ))) return [path];
    return entry.isDirectory() ? closedToOthers(path) : [];
  });
}
