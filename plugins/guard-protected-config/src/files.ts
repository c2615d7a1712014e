import { hash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { displayPath } from '@repoyoke/core';
import type { RawPath } from '@repoyoke/core';
import {
  diskPath,
  DISPOSABLE_FOLDERS,
  lstatIfPresent,
  redact,
  secretsInFile,
  statSignature,
  SYMLINK_MODE,
} from '@repoyoke/core/helpers';

/** A file as it is on disk, with no filter applied. */
export interface RawFile {
  /** Git's mode for it. */
  mode: string;
  hash: string;
  /** Its bytes, or a link's target, in base64. Absent when it is large or no plain file. */
  content?: string;
}

const LARGEST_KEPT = 1024 * 1024;
const MOST_DEPTH = 8;
const MOST_EDITED_LINES = 2000;

export function readRaw(root: string, path: RawPath, { follow = false } = {}): RawFile | undefined {
  const file = diskPath(root, path);
  const stats = follow ? existsSync(file) && statSync(file, { bigint: true }) : lstatIfPresent(file);
  if (!stats || stats.isDirectory()) return undefined;
  const isLink = stats.isSymbolicLink();
  const mode = isLink ? SYMLINK_MODE : stats.mode & 0o100n ? '100755' : '100644';
  // Reading a pipe would never end.
  if (!isLink && (!stats.isFile() || stats.size > LARGEST_KEPT)) return { mode, hash: statSignature(file) };
  const bytes = isLink ? readlinkSync(file, 'buffer') : readFileSync(file);
  return { mode, hash: hash('sha256', bytes), content: bytes.toString('base64') };
}

export function fingerprintOf(file: RawFile | undefined): string {
  return file ? `${file.mode}:${file.hash}` : 'absent';
}

/** The files at or below a path, which may be a link. Links further down are not followed. */
export function filesUnder(root: string, path: RawPath, depth = 0): RawPath[] {
  const folder = diskPath(root, path);
  if (!existsSync(folder) || !statSync(folder).isDirectory()) return [path];
  return readdirSync(folder, { withFileTypes: true, encoding: 'latin1' }).flatMap((entry) => {
    if (!entry.isDirectory()) return [`${path}/${entry.name}`];
    const skipped = depth === MOST_DEPTH || entry.name === '.git' || DISPOSABLE_FOLDERS.has(entry.name);
    return skipped ? [] : filesUnder(root, `${path}/${entry.name}`, depth + 1);
  });
}

/** With no context, and without the file's own secrets: ignored files are where people keep tokens. */
export async function patchOf(
  path: RawPath,
  before: RawFile | undefined,
  after: RawFile | undefined,
): Promise<string | undefined> {
  const [old, now] = [textOf(before), textOf(after)];
  if (old.includes('\0') || now.includes('\0')) return undefined;
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import('diff');
  const [from, to] = [before && `a/${displayPath(path)}`, after && `b/${displayPath(path)}`];
  const options = { context: 0, maxEditLength: MOST_EDITED_LINES, headerOptions: FILE_HEADERS_ONLY };
  const patch = createTwoFilesPatch(from ?? '/dev/null', to ?? '/dev/null', old, now, undefined, undefined, options);
  return patch && redact(patch, [old, now].flatMap(secretsInFile));
}

/** A file that was not kept counts as binary. */
function textOf(file: RawFile | undefined): string {
  if (!file) return '';
  return file.content === undefined ? '\0' : Buffer.from(file.content, 'base64').toString();
}
