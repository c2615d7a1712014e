import type { Readable } from 'node:stream';
import { cutShort } from '../support/text.ts';

/** An agent's event can hold a whole file, but memory must stay flat. */
const LONGEST_LINE = 4 * 1024 * 1024;
const TAIL_LINES = 40;
const TAIL_LINE_LENGTH = 1000;

/** Calls `onLine` for each line, cut at a limit, and resolves when the stream closes. */
export function readLines(stream: Readable, onLine: (line: string) => void): Promise<void> {
  let line = '';
  stream.setEncoding('utf8').on('data', (text: string) => {
    text.split('\n').forEach((piece, position) => {
      if (position > 0) {
        onLine(line.replace(/\r$/, ''));
        line = '';
      }
      if (line.length < LONGEST_LINE) line += piece;
    });
  });
  return new Promise((resolve) =>
    stream.on('close', () => {
      if (line) onLine(line);
      resolve();
    }),
  );
}

/** The last lines of some output, or those before the first that matches `end`. */
export class Tail {
  readonly #lines: string[] = [];
  readonly #end: RegExp | undefined;
  #hasEnded = false;

  constructor(end?: RegExp) {
    this.#end = end;
  }

  add(line: string): void {
    this.#hasEnded ||= this.#end?.test(line) === true;
    if (this.#hasEnded) return;
    // A slice would keep the whole line alive; its clone does not.
    const kept = line.length > TAIL_LINE_LENGTH ? structuredClone(cutShort(line, TAIL_LINE_LENGTH)) : line;
    if (this.#lines.push(kept) > TAIL_LINES) this.#lines.shift();
  }

  toString(): string {
    return this.#lines.join('\n').trim();
  }
}
