import type { RawPath } from '../contract/git.ts';
import { lstatIfPresent } from '../support/files.ts';

/** For people and patterns. Bytes that are not UTF-8 do not survive it. */
export function displayPath(path: RawPath): string {
  return Buffer.from(path, 'latin1').toString();
}

export function rawPathOf(text: string): RawPath {
  return Buffer.from(text).toString('latin1');
}

/** For `node:fs`, which is quicker with a string where one will do. */
export function diskPath(root: string, path: RawPath): string | Buffer {
  if (!/[\x80-\xff]/.test(path)) return `${root}/${path}`;
  return Buffer.from(`${rawPathOf(root)}/${path}`, 'latin1');
}

/** For the stdin of a `-z` command. */
export function nulTerminated(fields: Iterable<RawPath>): Buffer {
  return Buffer.from(Array.from(fields, (field) => `${field}\0`).join(''), 'latin1');
}

/** `a/b/c` gives `a` and `a/b`. */
export function parentsOf(path: RawPath): RawPath[] {
  const parents: RawPath[] = [];
  for (let end = path.indexOf('/'); end !== -1; end = path.indexOf('/', end + 1)) parents.push(path.slice(0, end));
  return parents;
}

/** False when a link or a file stands where a folder above the path should be, which could lead out of `root`. */
export function isReachable(root: string, path: RawPath): boolean {
  return parentsOf(path).every((parent) => lstatIfPresent(diskPath(root, parent))?.isDirectory() ?? true);
}

/** Equal for the paths that macOS takes for one. */
export function foldCase(path: RawPath): string {
  return displayPath(path).normalize().toLowerCase();
}

export function isSameFile(root: string, one: RawPath, other: RawPath): boolean {
  const [first, second] = [one, other].map((path) => lstatIfPresent(diskPath(root, path))?.ino);
  return first !== undefined && first === second;
}
