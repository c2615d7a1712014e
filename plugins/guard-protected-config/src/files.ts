import { hash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { displayPath } from '@repoyoke/core';
import type { RawPath } from '@repoyoke/core';
import { diskPath, DISPOSABLE_FOLDERS, lstatIfPresent, statSignature, SYMLINK_MODE } from '@repoyoke/core/helpers';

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
const SECRET_LINE = /^(.*?(?:token|secret|passw|auth|key|credential)[^=:]*[=:]\s*).+/i;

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

/** One hunk with no context, and without values that look secret: ignored files are where people keep tokens. */
export function patchOf(path: RawPath, before: RawFile | undefined, after: RawFile | undefined): string | undefined {
  const [old, now] = [linesOf(before), linesOf(after)];
  if (!old || !now) return undefined;
  let start = 0;
  while (start < old.length && old[start] === now[start]) start++;
  while (Math.min(old.length, now.length) > start && old.at(-1) === now.at(-1))
    [old, now].forEach((lines) => lines.pop());
  const name = displayPath(path);
  const secret = /(?:^|\/)\.env(?:\.|$)/i.test(name) ? /^([^=]*=).+/ : SECRET_LINE;
  const range = ({ length }: string[]): string => `${length > start ? start + 1 : start},${length - start}`;
  const show = (sign: string, lines: string[]): string[] =>
    lines.slice(start).map((line) => sign + line.replace(secret, '$1***'));
  const header = [`--- ${before ? `a/${name}` : '/dev/null'}`, `+++ ${after ? `b/${name}` : '/dev/null'}`];
  return [...header, `@@ -${range(old)} +${range(now)} @@`, ...show('-', old), ...show('+', now), ''].join('\n');
}

function linesOf(file: RawFile | undefined): string[] | undefined {
  if (!file) return [];
  const text = file.content === undefined ? '\0' : Buffer.from(file.content, 'base64').toString();
  return text.includes('\0')
    ? undefined
    : (text.match(/[^\n]*\n|[^\n]+/g) ?? []).map((line) => line.replace(/\r?\n$/, ''));
}
