import { readFileSync, statSync } from 'node:fs';
import { messageOf, RepoyokeError } from '../errors.ts';
import { ifPresent } from '../support/files.ts';

export const PROMPT_LIMIT_MB = 10;
const MEGABYTE = 1024 * 1024;

/** Without a byte-order mark, and with plain newlines. */
export function cleanText(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes).replaceAll('\r\n', '\n');
}

export function refuseLargerThan(megabytes: number, size: number, what: string): void {
  if (size <= megabytes * MEGABYTE) return;
  throw new RepoyokeError('usage', `${what} is larger than the limit of ${megabytes} MB.`, {
    hints: ['Make it smaller. Long material can go in a file that the prompt names.'],
  });
}

export function readUserFile(file: string, megabytes: number): string {
  const stats = ifPresent(() => statSync(file));
  if (!stats || stats.isDirectory()) {
    throw new RepoyokeError('usage', `${file} ${stats ? 'is a folder' : 'does not exist'}.`, {
      hints: ['Give the path of a file.'],
    });
  }
  refuseLargerThan(megabytes, stats.size, file);
  return refuseBinary(cleanText(readFileSync(file)), file);
}

export function refuseBinary(text: string, what: string): string {
  if (!text.includes('\0')) return text;
  throw new RepoyokeError('usage', `${what} is not UTF-8 text.`, { hints: ['Save it as UTF-8.'] });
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
