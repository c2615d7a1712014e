import { messageOf, RepoyokeError } from '../errors.ts';
import { readIfPresent, writePrivateFile } from '../support/files.ts';

/** Of every file that core stores. Each earlier one is still read, and `tests/stored` holds samples of it. */
export const FORMAT_VERSION = 2;

export function writeStored(file: string, content: object, options?: { durable: boolean }): void {
  writePrivateFile(file, `${JSON.stringify({ version: FORMAT_VERSION, ...content })}\n`, options);
}

/** Undefined only when there is no such file: one that cannot be read is never taken for a missing one. */
export function readStored<Content>(
  file: string,
  isWhole: (content: Content) => boolean = () => true,
): Content | undefined {
  const unreadable = (why: string, hint: string): RepoyokeError =>
    new RepoyokeError('refused', `${file} ${why}. Nothing was changed.`, { reason: 'unreadable', hints: [hint] });
  const mend = 'Mend the file or put back a copy. The worktrees and exec/* branches still hold the work.';
  let stored: { version?: unknown } | null;
  try {
    const text = readIfPresent(file);
    if (text === undefined) return undefined;
    stored = JSON.parse(text);
  } catch (error) {
    throw unreadable(`cannot be read: ${messageOf(error)}`, mend);
  }
  const { version, ...content } = stored ?? {};
  if (typeof version === 'number' && version > FORMAT_VERSION) {
    throw unreadable(`has format ${version}, from a later repoyoke`, 'Upgrade repoyoke.');
  }
  if (typeof version !== 'number' || version < 1 || !isWhole(content as Content))
    throw unreadable('is not whole', mend);
  return content as Content;
}
