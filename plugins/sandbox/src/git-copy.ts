import { copyFileSync, mkdirSync, readlinkSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { ifPresent, listFolder, lstatIfPresent } from '@repoyoke/core';
import type { TaskRepo } from '@repoyoke/core';

/** Loose refs come before packed ones, so that a ref is not missed while git packs it. */
const COPIED = ['refs', 'packed-refs', 'reftable', 'HEAD', 'config', 'info', 'hooks'];
/** These start empty. Git and Git LFS find the real objects through `alternates`. */
const EMPTY = ['objects', 'lfs', 'logs', 'worktrees'];
const ORIGINAL = 'repoyoke-original';

/**
 * Commit hooks stage, stash and keep notes in `.git`, and they run the agent's code. So they get a throwaway copy in
 * its place. This makes one in the empty folder `copy`, and gives bubblewrap's arguments for it.
 */
export function mountGitCopy({ commonDir, gitDir }: TaskRepo, copy: string): string[] {
  const ownFolder = relative(commonDir, gitDir);
  const submodules = join(ownFolder, 'modules');
  const own = listFolder(gitDir).map((name) => join(ownFolder, name));
  mkdirSync(join(copy, ownFolder), { recursive: true });
  for (const path of [...COPIED, ...own]) if (path !== submodules) copyLive(join(commonDir, path), join(copy, path));
  mkdirSync(join(copy, 'objects/info'), { recursive: true });
  writeFileSync(join(copy, 'objects/info/alternates'), `${join(commonDir, ORIGINAL, 'objects')}\n`);

  const others = listFolder(commonDir).filter((name) => ![...COPIED, ...EMPTY].includes(name) && !isLock(name));
  return [
    ['--bind', copy, commonDir],
    ['--ro-bind', commonDir, join(commonDir, ORIGINAL)],
    ...[...others, submodules].map((path) => ['--ro-bind-try', join(commonDir, path), join(commonDir, path)]),
  ].flat();
}

function isLock(path: string): boolean {
  return path.endsWith('.lock');
}

/** Not `cpSync`, which stops when another git deletes a ref under it. Git reads the time of an index, so times are kept. */
function copyLive(from: string, to: string): void {
  const stats = isLock(from) ? undefined : lstatIfPresent(from);
  ifPresent(() => {
    if (stats?.isSymbolicLink()) symlinkSync(readlinkSync(from), to);
    else if (stats?.isDirectory()) {
      mkdirSync(to);
      for (const name of listFolder(from)) copyLive(join(from, name), join(to, name));
    } else if (stats?.isFile()) {
      copyFileSync(from, to);
      utimesSync(to, stats.atime, stats.mtime);
    }
  });
}
