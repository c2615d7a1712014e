import { createHash } from 'node:crypto';
import { lstatSync, readdirSync, readlinkSync } from 'node:fs';
import { isAbsolute } from 'node:path';

/** One `node_modules` folder as its install left it. */
export interface SealedFolder {
  /** From the top of the worktree. */
  path: string;
  /** Its entries. Any other is a cache that a tool added later, and is left behind. */
  names: string[];
  fingerprint: string;
}

export function sealFolder(location: string, path: string): SealedFolder {
  const names = readdirSync(location);
  return { path, names, fingerprint: fingerprint(location, names) };
}

export function isUntouched(location: string, sealed: SealedFolder): boolean {
  try {
    return fingerprint(location, sealed.names) === sealed.fingerprint;
  } catch {
    return false;
  }
}

/**
 * Any write, chmod or new link moves a ctime, and no program can set one back. The folder's own ctime is left out,
 * since it changes when the folder is moved.
 */
function fingerprint(location: string, names: string[]): string {
  const { mode, uid, gid } = lstatSync(location);
  const numbers = [mode, uid, gid];
  const visit = (folder: string, entries: string[]): void => {
    for (const name of entries) {
      const path = `${folder}/${name}`;
      const stats = lstatSync(path);
      numbers.push(stats.ino, stats.size, stats.ctimeMs);
      if (stats.isDirectory()) visit(path, readdirSync(path));
      else if (stats.isSymbolicLink() && isAbsolute(readlinkSync(path))) throw new Error(`${path} is an absolute link`);
    }
  };
  visit(location, names);
  return createHash('sha256').update(Float64Array.from(numbers)).digest('hex');
}
