import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { messageOf, RepoyokeError } from '../errors.ts';
import { ifPresent } from '../support/files.ts';

export const PROMPT_LIMIT_MB = 10;
export const MEGABYTE = 1024 * 1024;

/** Without a byte-order mark, and with plain newlines. */
export function cleanText(bytes: Uint8Array, what: string): string {
  const text = new TextDecoder().decode(bytes).replaceAll('\r\n', '\n');
  if (!text.includes('\0')) return text;
  throw new RepoyokeError('usage', `${what} is not UTF-8 text.`, { hints: ['Save it as UTF-8.'] });
}

export function refuseLargerThan(megabytes: number, size: number, what: string): void {
  if (size <= megabytes * MEGABYTE) return;
  throw new RepoyokeError('usage', `${what} is larger than the limit of ${megabytes} MB.`, {
    hints: ['Make it smaller. Long material can go in a file that the prompt names.'],
  });
}

/** The limit holds for what is read, since a pipe or a device has no size to ask for. */
export function readUserFile(file: string, megabytes: number): string {
  const stats = ifPresent(() => statSync(file));
  if (!stats || stats.isDirectory()) {
    throw new RepoyokeError('usage', `${file} ${stats ? 'is a folder' : 'does not exist'}.`, {
      hints: ['Give the path of a file.'],
    });
  }
  const descriptor = openSync(file, 'r');
  try {
    const buffer = Buffer.allocUnsafe(megabytes * MEGABYTE + 1);
    let size = 0;
    for (let count; (count = readSync(descriptor, buffer, size, buffer.length - size, null)) > 0;)
      refuseLargerThan(megabytes, (size += count), file);
    return cleanText(buffer.subarray(0, size), file);
  } finally {
    closeSync(descriptor);
  }
}

export function syntaxError(file: string, error: unknown): RepoyokeError {
  // The parsers count lines from 0. Their excerpt is left out, since it may hold a secret. A script's error has no mark.
  const { mark, reason } = error as { mark?: { line: number; column: number }; reason?: string };
  const message = mark
    ? `${file}:${mark.line + 1}: ${reason} (column ${mark.column + 1})`
    : `${file}: ${messageOf(error)}`;
  return new RepoyokeError('config', message.trim(), {
    hints: ['Mend the file and run the command again.'],
    cause: error,
  });
}
