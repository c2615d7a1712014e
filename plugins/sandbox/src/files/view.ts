import { lstatSync, readdirSync, readlinkSync } from 'node:fs';
import type { Dirent, Stats } from 'node:fs';
import { dirname, join, resolve, sep } from 'node:path';
import { foldersAbove } from '@repoyoke/provider-kit';

/** What a command finds at a path. */
export type Entry =
  /** The machine's own file or folder, or the one at `from` in its place. */
  | { kind: 'read' | 'write'; from?: string }
  | { kind: 'device' }
  /** `private` is an empty folder that is gone after the run; `hidden` cannot be written either. */
  | { kind: 'private' | 'hidden' }
  /** The folders `from`, the first on top. What is written is gone after the run. */
  | { kind: 'layers'; from: string[] };

const MOST_LINKS = 40;

/** Undefined also for what the user may not look at. */
export function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Empty also for a file, and for a folder that the user may not list. */
export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** For absolute, normal paths. True for the folder itself too. */
export function liesIn(path: string, folders: readonly string[]): boolean {
  return folders.some((folder) => path === folder || path.startsWith(folder === sep ? sep : folder + sep));
}

/** The files that a command sees, by real path. What holds for a path holds below it, down to the next one listed. */
export class View {
  readonly entries = new Map<string, Entry>();
  /** The links on the way to those paths, with their targets. */
  readonly links = new Map<string, string>();
  readonly #untrusted: string[] = [];
  readonly #targets = new Map<string, string | undefined>();

  /** A task's code can write in this folder, so a link in it may be a trap, and is never followed. */
  distrust(folder: string): void {
    const real = this.resolve(folder);
    if (real) this.#untrusted.push(real);
  }

  /** The real path, also of what does not exist. Undefined if it leads through a link that cannot be trusted. */
  resolve(path: string, passed = new Map<string, string>()): string | undefined {
    const ahead = resolve(path).split(sep);
    let real: string = sep;
    for (let hops = 0; ahead.length > 0;) {
      const next = join(real, ahead.shift()!);
      const target = this.#targetOf(next);
      if (target === undefined) real = next;
      else if (liesIn(dirname(next), this.#untrusted) || ++hops > MOST_LINKS) return undefined;
      else {
        passed.set(next, target);
        ahead.unshift(...target.split(sep));
        if (target.startsWith(sep)) real = sep;
      }
    }
    return real;
  }

  /** Like `resolve`, and makes the path lead there for the command too. */
  reach(path: string): string | undefined {
    return this.resolve(path, this.links);
  }

  set(path: string, entry: Entry): void {
    const real = this.reach(path);
    if (real) this.entries.set(real, entry);
  }

  /** Makes what is there readable, unless it is already. */
  show(path: string): void {
    const real = this.reach(path);
    if (real && statOf(real) && !this.shows(real)) this.entries.set(real, { kind: 'read' });
  }

  /** Covers what is there, if it would be seen. */
  hide(path: string): void {
    const real = this.resolve(path);
    if (real && statOf(real) && this.shows(real)) this.entries.set(real, { kind: 'hidden' });
  }

  /** Whether the command sees the machine's own file at this real path. */
  shows(real: string): boolean {
    const entry = this.entryAt(real);
    return entry !== undefined && entry.kind !== 'private' && entry.kind !== 'hidden' && !('from' in entry);
  }

  isWritable(real: string): boolean {
    return this.shows(real) && this.entryAt(real)?.kind === 'write';
  }

  entryAt(real: string): Entry | undefined {
    return this.entries.get(real) ?? this.around(real)?.entry;
  }

  /** The nearest entry above a path. */
  around(real: string): { path: string; entry: Entry } | undefined {
    const path = foldersAbove(real).find((folder) => this.entries.has(folder));
    return path === undefined ? undefined : { path, entry: this.entries.get(path)! };
  }

  #targetOf(path: string): string | undefined {
    if (!this.#targets.has(path))
      this.#targets.set(path, statOf(path)?.isSymbolicLink() ? readlinkSync(path) : undefined);
    return this.#targets.get(path);
  }
}
