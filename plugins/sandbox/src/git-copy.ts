import { copyFileSync, mkdirSync, readlinkSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { TaskRepo } from '@repoyoke/core';
import { ifPresent, isInside, listFolder, lstatIfPresent } from '@repoyoke/core/helpers';

/**
 * These and all other files are copied. Other folders may be large, and are mounted read-only. Loose refs come before
 * packed ones, so that none is missed while git packs them.
 */
const COPIED = ['refs', 'packed-refs', 'reftable', 'info', 'hooks'];
const LEFT_OUT = ['objects', 'lfs', 'logs', 'worktrees', 'index'];

/** Git reads the real objects as alternates, and Git LFS looks for its own beside those. */
const REAL_OBJECTS = 'real-objects';
const REAL_LFS = 'real-lfs';

/**
 * Commit hooks stage, stash and keep notes in `.git`, and they run the agent's code. So they get a throwaway copy in
 * its place. This makes one in the empty folder `copy`, and gives bubblewrap's arguments for it.
 */
export function mountGitCopy({ commonDir, gitDir }: TaskRepo, copy: string, writable: string[]): string[] {
  const real = (...path: string[]): string => join(commonDir, ...path);
  const own = relative(commonDir, gitDir);
  const rest = listFolder(commonDir).filter((name) => ![...COPIED, ...LEFT_OUT].includes(name));
  const mounted = [...rest.filter((name) => lstatIfPresent(real(name))?.isDirectory()), join(own, 'modules')];

  for (const folder of [own, 'objects/info', `${REAL_LFS}/objects`]) mkdirSync(join(copy, folder), { recursive: true });
  for (const path of [...COPIED, ...rest, ...listFolder(gitDir).map((name) => join(own, name))])
    if (!mounted.includes(path)) copyLive(real(path), join(copy, path));
  writeFileSync(join(copy, 'objects/info/alternates'), `${real(REAL_OBJECTS)}\n${real(REAL_LFS, 'objects')}\n`);

  const granted = writable.filter((path) => path !== commonDir && isInside(path, commonDir));
  return [
    ['--bind', copy, commonDir],
    ['--ro-bind', real('objects'), real(REAL_OBJECTS)],
    ['--ro-bind-try', real('lfs'), real(REAL_LFS, 'lfs')],
    ...mounted.map((path) => ['--ro-bind-try', real(path), real(path)]),
    ...granted.map((path) => ['--bind-try', path, path]),
  ].flat();
}

/** Not `cpSync`, which stops when another git deletes a ref under it. Git reads the time of an index, so times are kept. */
function copyLive(from: string, to: string): void {
  const stats = from.endsWith('.lock') ? undefined : lstatIfPresent(from);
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
