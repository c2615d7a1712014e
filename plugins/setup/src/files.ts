import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { displayPath } from '@repoyoke/core';
import type { Checkout } from '@repoyoke/core';
import { isReachable, lstatIfPresent, rawPathOf, SUBMODULE_MODE } from '@repoyoke/core/helpers';
import { setupFailure } from './job.ts';

// repoyoke itself is not confined, so nothing here follows a link that a checkout holds.

/** The place of `path` under `root`, with the folders above it made. */
export function placeInside(root: string, path: string): string {
  if (!isReachable(root, rawPathOf(path))) throw setupFailure(`${join(root, path)} lies behind a link.`);
  mkdirSync(dirname(join(root, path)), { recursive: true });
  return join(root, path);
}

export function existsInside(root: string, path: string): boolean {
  return isReachable(root, rawPathOf(path)) && lstatIfPresent(join(root, path)) !== undefined;
}

/** Keeps the mode of a file that is there. */
export function writeInside(root: string, path: string, content: string | Uint8Array, mode?: number): void {
  const file = placeInside(root, path);
  const before = lstatIfPresent(file);
  rmSync(file, { force: true });
  writeFileSync(file, content, { flag: 'wx', mode: mode ?? (before?.isFile() ? Number(before.mode) : 0o666) });
}

export function moveInside(from: string, to: string, path: string): void {
  renameSync(placeInside(from, path), placeInside(to, path));
}

/** The tracked files of this name, in any folder. */
export async function trackedNamed(checkout: Checkout, name: string): Promise<string[]> {
  return (await checkout.files())
    .endingIn(name)
    .map(displayPath)
    .filter((path) => basename(path) === name);
}

/** The topmost files and folders that git does not track, ignored or not, and the tracked files that differ. */
export async function listStrangers(checkout: Checkout): Promise<{ untracked: string[]; modified: string[] }> {
  const tracked = await checkout.files();
  // Git would look into a submodule, under whatever config lies there.
  const submodules = tracked.withMode(SUBMODULE_MODE).map((path) => `:(exclude,literal)${displayPath(path)}`);
  const listed = await checkout.git.fields(
    ['ls-files', '-z', '--others', '--directory', '--modified', '--', ...submodules],
    { env: { GIT_LITERAL_PATHSPECS: '0' } },
  );
  return {
    untracked: listed.filter((path) => !tracked.has(path)).map((path) => displayPath(path).replace(/\/$/, '')),
    modified: listed.filter((path) => tracked.has(path)).map(displayPath),
  };
}

/** The subfolders with a tracked `manifest` that a workspace's list of globs names. */
export async function foldersMatching(checkout: Checkout, manifest: string, globs: unknown): Promise<string[]> {
  if (!Array.isArray(globs) || globs.length === 0) return [];
  const { default: picomatch } = await import('picomatch');
  const patterns = globs.map((glob) => String(glob).replace(/\/$/, '')).filter((glob) => !/^!?$/.test(glob));
  const ignore = patterns.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1));
  const matches = picomatch(
    patterns.filter((glob) => !glob.startsWith('!')),
    { ignore: [...ignore, '**/node_modules/**'] },
  );
  return (await trackedNamed(checkout, manifest)).map(dirname).filter((folder) => folder !== '.' && matches(folder));
}
