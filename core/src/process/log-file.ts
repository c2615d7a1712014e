import { appendFileSync, closeSync, fstatSync, mkdirSync, openSync, renameSync } from 'node:fs';
import { dirname } from 'node:path';

const LARGEST_LOG = 16 * 1024 * 1024;

/** A private log that keeps its end: a full one becomes `<path>.1`, in place of the part before. */
export class LogFile {
  readonly #path: string;
  #descriptor: number;
  #size: number;

  constructor(path: string) {
    mkdirSync(dirname(path), { recursive: true });
    this.#path = path;
    this.#descriptor = openSync(path, 'a', 0o600);
    this.#size = fstatSync(this.#descriptor).size;
  }

  append(text: string): void {
    if (this.#size >= LARGEST_LOG) this.#startAfresh();
    appendFileSync(this.#descriptor, text);
    this.#size += Buffer.byteLength(text);
  }

  close(): void {
    closeSync(this.#descriptor);
  }

  #startAfresh(): void {
    renameSync(this.#path, `${this.#path}.1`);
    const fresh = openSync(this.#path, 'a', 0o600);
    this.close();
    [this.#descriptor, this.#size] = [fresh, 0];
    this.append(`[The log was full. The part before this is in ${this.#path}.1]\n`);
  }
}
