import {
  chmodSync,
  copyFileSync,
  cpSync,
  existsSync,
  linkSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
} from 'node:fs';
import { realpathSync, renameSync, rmdirSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import type { BigIntStats, PathLike } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** Undefined when the path, or a folder on the way to it, is not there. */
export function ifPresent<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

export function lstatIfPresent(path: PathLike): BigIntStats | undefined {
  return ifPresent(() => lstatSync(path, { bigint: true, throwIfNoEntry: false }));
}

export function readIfPresent(path: string): string | undefined {
  return ifPresent(() => readFileSync(path, 'utf8'));
}

export function listFolder(path: string): string[] {
  return ifPresent(() => readdirSync(path)) ?? [];
}

/** Changes whenever the file does: a program can set an mtime, but not a ctime. */
export function statSignature(path: PathLike): string {
  const stats = lstatIfPresent(path);
  return stats ? `${stats.ino}:${stats.size}:${stats.ctimeNs}` : 'absent';
}

/** Replaces a file in one step, readable by its owner alone. `durable` also outlasts a power cut. */
export function writePrivateFile(path: string, content: string | Uint8Array, { durable = false } = {}): void {
  mkdirSync(dirname(path), { recursive: true });
  replaceFile(path, (partial) => writeFileSync(partial, content, { mode: 0o600, flush: durable }));
}

/** Git re-reads the files that are as new as the index, so a copy must not look newer than its original. */
export function copyIndex(from: string, to: string): void {
  const second = Math.floor(statSync(from).mtimeMs / 1000);
  replaceFile(to, (partial) => {
    copyFileSync(from, partial);
    utimesSync(partial, second, second);
  });
}

/** For an index that only repoyoke's own git writes: git replaces an index whole, so the two names part at any change. */
export function linkIndex(from: string, to: string): void {
  if (lstatIfPresent(to)?.ino === statSync(from, { bigint: true }).ino) return;
  try {
    replaceFile(to, (partial) => linkSync(from, partial));
  } catch {
    // Not every file system has hard links.
    copyIndex(from, to);
  }
}

/** Not a package for atomic writes: those install signal handlers, and Ctrl-C has to reach ours alone. */
function replaceFile(path: string, write: (partial: string) => void): void {
  const partial = `${path}.${process.pid}.partial`;
  try {
    write(partial);
    renameSync(partial, path);
  } catch (error) {
    removeFile(partial);
    throw error;
  }
}

/** A rename needs to write to the folder that it leaves and to a folder that moves, which tools such as Go make read-only. */
export function movePath(from: string | Buffer, to: string | Buffer): void {
  mkdirSync(folderOf(to), { recursive: true });
  try {
    renameSync(from, to);
  } catch (error) {
    if (errorCode(error) !== 'EACCES') throw error;
    for (const folder of [folderOf(from), from]) {
      const stats = lstatSync(folder);
      if (stats.isDirectory()) chmodSync(folder, stats.mode | 0o700);
    }
    renameSync(from, to);
  }
}

function folderOf(path: string | Buffer): string | Buffer {
  return typeof path === 'string' ? dirname(path) : path.subarray(0, path.lastIndexOf('/'));
}

export function copyTree(from: string, to: string): void {
  cpSync(from, to, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
}

export function removeIfEmpty(folder: string): void {
  try {
    rmdirSync(folder);
  } catch (error) {
    if (!['ENOENT', 'ENOTEMPTY', 'EEXIST', 'ENOTDIR'].includes(errorCode(error) ?? '')) throw error;
  }
}

export function removeFile(path: PathLike): void {
  rmSync(path, { force: true });
}

/** The real path, also of something that does not exist yet. */
export function realPath(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : join(realPath(dirname(path)), basename(path));
}

/** On macOS git composes the accents in the paths that it stores, and the disk may have them decomposed. */
export function isSamePath(one: string | undefined, other: string): boolean {
  return one?.normalize() === other.normalize();
}

/** True for the folder itself too. */
export function isInside(path: string, folder: string): boolean {
  const way = relative(folder.normalize(), path.normalize());
  return way !== '..' && !way.startsWith(`..${sep}`);
}

/** A folder and all above it, nearest first. */
export function foldersUpFrom(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...foldersUpFrom(dirname(folder))];
}
