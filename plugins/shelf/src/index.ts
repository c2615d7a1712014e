import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { DiagnoseRequest, PluginContext, PruneRequest } from '@repoyoke/core';
import { errorCode, isProcessAlive, listFolder, plural, readIfPresent } from '@repoyoke/core/helpers';

export { drawLineInTime, makeTimedFolder } from './clock.ts';

/**
 * Folders that a plugin keeps for later tasks, in numbered slots per repo. A folder is filled on a workbench, and
 * enters or leaves its slot by one rename. So processes need no lock, and a killed one leaves nothing half-made.
 */
export class Shelf {
  readonly #context: PluginContext<unknown>;
  readonly #noun: string;

  constructor(context: PluginContext<unknown>, noun: string) {
    this.#context = context;
    this.#noun = noun;
  }

  /** Lends `work` an empty folder of its own, and trashes what is left there. */
  async withWorkbench<Result>(work: (workbench: string) => Result | Promise<Result>): Promise<Result> {
    this.#sweep();
    const workbench = this.#path('work', `${process.pid}.${crypto.randomUUID()}`);
    mkdirSync(workbench, { recursive: true });
    try {
      return await work(workbench);
    } finally {
      this.#context.trash(workbench);
    }
  }

  /** Moves `folder` into one of the first `limit` slots: a free one, else one that has another key. */
  put(repo: string, key: string, folder: string, limit: number): boolean {
    writeFileSync(join(folder, 'key'), key);
    mkdirSync(this.#path('slots', repo), { recursive: true });
    const slots = Array.from({ length: limit }, (_, number) => this.#path('slots', repo, String(number)));
    if (slots.some((slot) => moved(folder, slot))) return true;
    const outdated = slots.find((slot) => keyOf(slot) !== key);
    if (!outdated) return false;
    this.#context.trash(outdated);
    return moved(folder, outdated);
  }

  /** Moves a folder with this key to a workbench, and gives its new path. */
  take(repo: string, key: string, workbench: string): string | undefined {
    for (const slot of this.#slots(repo)) {
      const taken = join(workbench, crypto.randomUUID());
      // The second look at the key: another process may have refilled the slot in between.
      if (keyOf(slot) === key && moved(slot, taken) && keyOf(taken) === key) return taken;
    }
    return undefined;
  }

  count(repo: string, key: string): number {
    return this.#slots(repo).filter((slot) => keyOf(slot) === key).length;
  }

  /** A row for each repo that has something on the shelf. */
  async diagnose(add: DiagnoseRequest['add']): Promise<void> {
    for (const repo of this.#repos().filter((name) => this.#slots(name).length > 0)) {
      const { stdout } = await this.#context.exec('du', ['-sk', this.#path('slots', repo)]);
      const size = `${(Number.parseInt(stdout) / 1024).toFixed(1)} MB`;
      const detail = `${plural(this.#slots(repo).length, this.#noun)}, ${size} (repoyoke prune --spares drops them)`;
      add({ subject: `${repo}: ${this.#noun}s`, status: 'ok', detail });
    }
  }

  /** Drops what killed commands left and, with `--spares`, all that is on the shelf. */
  prune({ dryRun, spares, dropped }: PruneRequest): void {
    if (!dryRun) this.#sweep();
    if (!spares) return;
    const slots = this.#repos().flatMap((repo) => this.#slots(repo));
    if (!dryRun) for (const slot of slots) this.#context.trash(slot);
    dropped(this.#noun.split(' ').at(-1)!, slots.length);
  }

  #sweep(): void {
    for (const name of listFolder(this.#path('work')))
      if (!isProcessAlive(Number.parseInt(name))) this.#context.trash(this.#path('work', name));
  }

  #repos(): string[] {
    return listFolder(this.#path('slots'));
  }

  #slots(repo: string): string[] {
    return listFolder(this.#path('slots', repo)).map((number) => this.#path('slots', repo, number));
  }

  #path(...names: string[]): string {
    return join(this.#context.dataFolder, ...names);
  }
}

function keyOf(folder: string): string | undefined {
  return readIfPresent(join(folder, 'key'));
}

/** False when another process was first, to the folder or to the slot. */
function moved(from: string, to: string): boolean {
  try {
    renameSync(from, to);
    return true;
  } catch (error) {
    if (['ENOENT', 'ENOTEMPTY', 'EEXIST'].includes(errorCode(error) ?? '')) return false;
    throw error;
  }
}
