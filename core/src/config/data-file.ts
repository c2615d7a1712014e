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
  // The YAML parser counts lines from 0; the JSON parser's message shows the line, in a way that depends on Node.
  const { mark, reason } = error as { mark?: { line: number; column: number; snippet?: string }; reason?: string };
  const detail = messageOf(error).replace(/^(JSON|YAML) Error in .*\n/, '');
  const line = mark ? mark.line + 1 : /(?<=^> *)\d+(?= \|)|(?<=\(line )\d+/m.exec(detail)?.[0];
  const message = mark ? `${reason}\n${mark.snippet ?? ''}` : detail;
  return new RepoyokeError('config', `${file}${line ? `:${line}` : ''}: ${message}`.trim(), {
    hints: ['Mend the file and run the command again.'],
    cause: error,
  });
}
