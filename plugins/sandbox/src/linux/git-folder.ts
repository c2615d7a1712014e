import { copyFileSync, mkdirSync, readlinkSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { TaskRepo } from '@repoyoke/core';
import { ifPresent, listFolder, readIfPresent } from '@repoyoke/core/helpers';
import type { SettingsFile } from '@repoyoke/provider-kit';
import { alternatesOf } from '../files/git-data.ts';
import { entriesOf, statOf } from '../files/view.ts';
import type { View } from '../files/view.ts';

/** Loose refs come before packed ones, so that none is missed while git packs them. */
const COPIED = ['HEAD', 'refs', 'packed-refs', 'reftable', 'shallow', 'info', 'hooks'];

const NOT_COPIED = ['modules', 'logs', 'config.worktree', 'FETCH_HEAD', 'ORIG_HEAD'];

/** Without these a filter could not turn the worktree's files into what git stores. */
const FILTER_DATA = ['git-crypt', 'crypt'];

/** Git reads the real objects as alternates, and Git LFS looks for its own beside those. */
const BORROWED = 'borrowed';

/**
 * Everyday git writes the index, objects and scratch files. So a command gets a stand-in for the repo's git folder,
 * made in `copy` and gone after the run. Its refs cannot be written: a commit or a stash would be lost with it.
 */
export function standInForGit(view: View, { commonDir, gitDir, base }: TaskRepo, copy: string, config: string): void {
  const own = relative(commonDir, gitDir);
  const real = (...path: string[]): string => join(commonDir, ...path);
  const freeze = (path: string): void => {
    if (statOf(join(copy, path))) view.entries.set(real(path), { kind: 'read', from: join(copy, path) });
  };
  const borrow = (path: string, at = path): void => {
    const from = view.resolve(real(path));
    if (from && statOf(from)) view.entries.set(real(at), { kind: 'read', from });
  };

  for (const folder of [own, 'objects/info']) mkdirSync(join(copy, folder), { recursive: true });
  const ownFiles = listFolder(gitDir).filter((name) => !NOT_COPIED.includes(name));
  for (const path of [...COPIED, ...ownFiles.map((name) => join(own, name))])
    copyLive(view.resolve(real(path)) ?? '', join(copy, path));
  writeFileSync(join(copy, 'config'), config);
  stopAutostash(join(copy, own), base);
  const alternates = [real(BORROWED, 'objects'), ...alternatesOf(real('objects'))];
  writeFileSync(join(copy, 'objects/info/alternates'), `${alternates.join('\n')}\n`);

  view.entries.set(commonDir, { kind: 'write', from: copy });
  for (const path of ['refs', 'reftable', ...['HEAD', 'ORIG_HEAD', 'reftable'].map((name) => join(own, name))])
    freeze(path);
  for (const path of ['objects', 'lfs/objects']) borrow(path, join(BORROWED, path));
  for (const path of FILTER_DATA) borrow(path);
}

/**
 * A merge or a rebase may stash the work and then fail at a ref, which would leave the only copy in the stand-in. So
 * each fails sooner: a merge at the frozen ORIG_HEAD, a rebase because a dead link is in the way of its folder.
 */
function stopAutostash(gitDir: string, base: string): void {
  // Git would skip the write if the file named HEAD's commit already.
  writeFileSync(join(gitDir, 'ORIG_HEAD'), `${'0'.repeat(base.length)}\n`);
  for (const name of ['rebase-merge', 'rebase-apply'])
    if (!statOf(join(gitDir, name))) symlinkSync('not-in-a-sandbox', join(gitDir, name));
}

/** Submodules outlast the command that checks them out, so theirs are the real git folders. Gives their config files. */
export function showSubmodules(view: View, { path, gitDir }: TaskRepo, mayWrite: boolean): SettingsFile[] {
  const modules = join(gitDir, 'modules');
  if (statOf(join(path, '.gitmodules'))) mkdirSync(modules, { recursive: true });
  if (statOf(modules)) view.entries.set(modules, { kind: mayWrite ? 'write' : 'read' });
  return configsBelow(modules);
}

function configsBelow(folder: string): SettingsFile[] {
  const path = join(folder, 'config');
  if (statOf(path)?.isFile())
    return [{ path, text: readIfPresent(path) ?? '' }, ...configsBelow(join(folder, 'modules'))];
  return entriesOf(folder).flatMap((entry) => (entry.isDirectory() ? configsBelow(join(folder, entry.name)) : []));
}

/** Not `cpSync`, which stops when another git deletes a ref under it. */
function copyLive(from: string, to: string): void {
  const stats = /\.(lock|sample)$/.test(from) ? undefined : statOf(from);
  ifPresent(() => {
    if (stats?.isSymbolicLink()) symlinkSync(readlinkSync(from), to);
    else if (stats?.isDirectory()) {
      mkdirSync(to);
      for (const name of listFolder(from)) copyLive(join(from, name), join(to, name));
    } else if (stats?.isFile()) {
      copyFileSync(from, to);
      // Git re-reads the files that are as new as the index, so its copy must not look newer.
      if (from.endsWith('/index')) utimesSync(to, stats.atime, Math.floor(stats.mtimeMs / 1000));
    }
  });
}
