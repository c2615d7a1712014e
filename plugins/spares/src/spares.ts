import { copyFileSync, existsSync, mkdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '@repoyoke/core';
import type { CreateRequest, PluginContext, RawPath, RepoRequest, SourceRepo } from '@repoyoke/core';
import { listFolder, listTree, readGitConfig } from '@repoyoke/core/helpers';
import type { Shelf } from '@repoyoke/shelf';
import { checkOut } from './checkout.ts';
import { obstacleTo, readLayout } from './layout.ts';
import type { Checkout } from './layout.ts';
import { salvage } from './salvage.ts';
import { readSeal, sealCheckout, writeSeal } from './seal.ts';
import { stampCheckout, type FolderStamp } from './folder-stamps.ts';

/**
 * A spare is a folder with a `tree` of files, their `index` and a seal; git does not know of it. While its tree is a
 * task's worktree, the other two wait in the task's private folder.
 */
export class Spares {
  readonly #context: PluginContext<unknown>;
  readonly #shelf: Shelf;
  readonly #limit: number;

  constructor(context: PluginContext<unknown>, shelf: Shelf, limit: number) {
    this.#context = context;
    this.#shelf = shelf;
    this.#limit = limit;
  }

  /** Checks a new worktree out, over a spare if one fits, and seals it so that it can become one. */
  async fill(request: CreateRequest): Promise<true | undefined> {
    const { git, base: commit, path: root, commonDir, gitDir, name } = request.repo;
    const checkout = { git, commit, root, commonDir, files: request.files, settings: await request.repo.gitConfig() };
    const index = join(gitDir, 'index');
    const record = recordFolder(request);
    this.#context.trash(record);
    try {
      const layout = readLayout(checkout, this.#context.env);
      if (obstacleTo(checkout)) return undefined;
      const startedAt = statSync(root).ctimeMs;
      const young = this.#shelf.count(name, layout.key) > 0 ? await this.#claim(name, layout.key, checkout, index) : [];
      await checkOut(checkout, index);
      if (layout.isFiltered()) return true;
      const stillYoung = new Set(young);
      // Git never writes a file in place, so the folder of a new file is as new.
      const isYoung = ({ path, ctimeMs }: FolderStamp): boolean => ctimeMs >= startedAt || stillYoung.has(path);
      const seal = await sealCheckout(layout.key, stampCheckout(root, request.files), isYoung, record);
      copyFileSync(index, join(record, 'index'));
      writeSeal(record, seal);
      return true;
    } catch (error) {
      this.#context.debug(`${name}: falling back to a plain checkout: ${messageOf(error)}`);
      for (const entry of listFolder(root)) if (entry !== '.git') this.#context.trash(join(root, entry));
      rmSync(index, { force: true });
      return undefined;
    }
  }

  /** Keeps the untouched folders of a worktree as a spare, and trashes the rest. */
  async park(request: RepoRequest): Promise<true | undefined> {
    const { name, path } = request.repo;
    const record = recordFolder(request);
    if (!existsSync(record)) return undefined;
    try {
      await this.#shelf.withWorkbench((waste) => {
        const [spare, from] = [join(waste, 'spare'), join(waste, 'worktree')];
        renameSync(record, spare);
        const seal = readSeal(spare);
        if (this.#shelf.count(name, seal.key) >= this.#limit) return;
        // In one step: half a worktree, left by a kill, would look like work that deletes files.
        renameSync(path, from);
        const to = join(spare, 'tree');
        mkdirSync(to);
        writeSeal(spare, { ...seal, folders: salvage(seal, { from, to, waste }) });
        this.#shelf.put(name, seal.key, spare, this.#limit);
      });
    } catch (error) {
      this.#context.debug(`${name}: not kept as a spare: ${messageOf(error)}`);
    }
    return existsSync(path) ? undefined : true;
  }

  /** Makes spares from the tip of the integration branch until there are `count`, and gives their number. */
  async stock({ git, tip: commit, commonDir, name }: SourceRepo, count: number): Promise<number> {
    const [settings, files] = await Promise.all([readGitConfig(git), listTree(git, commit)]);
    const makeOne = async (workbench: string): Promise<number | undefined> => {
      const [root, index, spare] = [join(workbench, 'tree'), join(workbench, 'index'), join(workbench, 'spare')];
      mkdirSync(root);
      const checkout = { git, commit, files, root, commonDir, settings };
      const layout = readLayout(checkout, this.#context.env);
      const ready = this.#shelf.count(name, layout.key);
      if (ready >= count) return ready;
      const obstacle = obstacleTo(checkout);
      if (obstacle) {
        this.#context.warn(`${name} can have no spares: ${obstacle}.`);
        return ready;
      }
      await checkOut(checkout, index);
      if (layout.isFiltered()) {
        this.#context.warn(`${name} can have no spares: its files pass through a filter other than LFS.`);
        return ready;
      }
      writeSeal(spare, await sealCheckout(layout.key, stampCheckout(root, files), () => true, spare));
      renameSync(root, join(spare, 'tree'));
      renameSync(index, join(spare, 'index'));
      return this.#shelf.put(name, layout.key, spare, count) ? undefined : ready;
    };
    let ready: number | undefined;
    while (ready === undefined) ready = await this.#shelf.withWorkbench(makeOne);
    return ready;
  }

  /** Moves a spare's folders in, and gives those that are still young. */
  #claim(name: string, key: string, { root: to, files }: Checkout, index: string): Promise<RawPath[]> {
    return this.#shelf.withWorkbench((waste) => {
      const spare = this.#shelf.take(name, key, waste);
      if (!spare) return [];
      const wanted = new Set(files.folders());
      const from = join(spare, 'tree');
      const kept = salvage(readSeal(spare), { from, to, waste, isWanted: (path) => wanted.has(path) });
      // The copy gets a new mtime, so git does not read the young files again: the seal has vouched for them.
      copyFileSync(join(spare, 'index'), index);
      this.#context.debug(`${name}: took ${kept.length} of ${wanted.size} folders from a spare`);
      return kept.filter(({ young }) => young).map(({ path }) => path);
    });
  }
}

function recordFolder({ task, repo }: RepoRequest): string {
  return join(task.stateFolder, 'spares', repo.name);
}
