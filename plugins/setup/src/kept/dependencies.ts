import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { displayPath, messageOf } from '@repoyoke/core';
import type { PluginContext, RawPath, RepoRequest, TaskRepo } from '@repoyoke/core';
import { ignoredAmong, parentsOf, rawPathOf } from '@repoyoke/core/helpers';
import type { Shelf } from '@repoyoke/shelf';
import type { Installer } from '../installers.ts';
import { InstallsInUse } from './in-use.ts';
import { installKey } from './key.ts';
import { sealFolder } from './seal.ts';
import type { SealedModules } from './seal.ts';
import { copyInUse, inspect, pack, unpack } from './transfer.ts';

/** Gives a worktree its `node_modules` the cheapest way that is sure to equal an install. */
export class KeptDependencies {
  readonly #context: PluginContext<unknown>;
  readonly #shelf: Shelf;
  readonly #limit: number;
  readonly #inUse: InstallsInUse;
  /** By key. The tasks of a batch wait for the first, and copy its install. */
  readonly #firstToAsk = new Map<string, Promise<unknown>>();

  constructor(context: PluginContext<unknown>, shelf: Shelf, limit: number) {
    this.#context = context;
    this.#shelf = shelf;
    this.#limit = limit;
    this.#inUse = new InstallsInUse(context.dataFolder);
  }

  /** Resolves to true if it is known that only ignored files were made. */
  async provide(
    request: RepoRequest,
    installer: Installer,
    included: RawPath[],
    install: () => Promise<void>,
  ): Promise<boolean> {
    const { repo } = request;
    const keeps = this.#limit > 0 && installer.movable && !existsSync(join(repo.path, 'node_modules'));
    const key = keeps && (await this.#attempt(repo, () => installKey(request, installer, included, this.#context)));
    if (!key) return install().then(() => false);

    const obtain = async (): Promise<boolean> => {
      let folders = await this.#attempt(repo, () => this.#reuse(repo, key));
      if (!folders) {
        await install();
        folders = await this.#attempt(repo, () => this.#seal(request, included));
      }
      if (!folders) return false;
      const paths = folders.map(({ path }) => rawPathOf(path));
      if ((await ignoredAmong(repo, paths)).length < paths.length) return false;
      this.#inUse.add({ key, worktree: repo.path, folders });
      return true;
    };

    const first = this.#firstToAsk.get(key);
    if (first) return first.then(obtain, obtain);
    const outcome = obtain().finally(() => this.#firstToAsk.delete(key));
    this.#firstToAsk.set(key, outcome);
    return outcome;
  }

  /** Takes the install out of a worktree that is about to go. The task that claims it proves it untouched. */
  async shelve(repo: TaskRepo, formerPath: string): Promise<void> {
    const install = this.#inUse.remove(formerPath);
    if (!install || this.#shelf.count(repo.name, install.key) >= this.#limit) return;
    await this.#attempt(repo, () =>
      this.#shelf.withWorkbench((workbench) => {
        const parcel = join(workbench, 'parcel');
        pack({ ...install, worktree: repo.path }, parcel, workbench);
        this.#shelf.put(repo.name, install.key, parcel, this.#limit);
      }),
    );
  }

  #reuse(repo: TaskRepo, key: string): Promise<SealedModules[] | undefined> {
    return this.#shelf.withWorkbench(async (workbench) => {
      const place = { folder: workbench, context: this.#context };
      const use = (parcel: string, folders: SealedModules[], how: string): SealedModules[] => {
        unpack(parcel, folders, repo.path);
        this.#context.debug(`${repo.name}: ${how}`);
        return folders;
      };
      for (let parcel; (parcel = this.#shelf.take(repo.name, key, workbench));) {
        const folders = await inspect(parcel, place);
        if (folders) return use(parcel, folders, 'moved a kept install in');
      }
      for (const install of this.#inUse.withKey(key)) {
        const parcel = join(workbench, crypto.randomUUID());
        const folders = await copyInUse(install, parcel, place);
        if (folders) return use(parcel, folders, `copied the install of ${install.worktree}`);
      }
      return undefined;
    });
  }

  /** Seals a new install, unless it did more than fill `node_modules` folders, or wrote its own path into them. */
  async #seal({ task, repo }: RepoRequest, included: RawPath[]): Promise<SealedModules[]> {
    const copied = new Set(included.flatMap((path) => [path, ...parentsOf(path).map((parent) => `${parent}/`)]));
    const changed = await repo.git.fields(['ls-files', '-z', '--modified', '--others', '--directory']);
    const made = changed.filter((path) => !copied.has(path)).map(displayPath);
    const other = made.find((path) => !/(^|\/)node_modules\/$/.test(path));
    if (other) throw new Error(`the install also wrote ${other}`);

    const paths = made.map((path) => path.slice(0, -1));
    if (paths.length === 0) return [];
    const options = { cwd: repo.path, env: { LC_ALL: 'C' } };
    const { exitCode } = await this.#context.exec('grep', ['-rqF', '-e', task.folder, '--', ...paths], options);
    if (exitCode !== 1) throw new Error('the install may hold its own path');
    return this.#shelf.withWorkbench((folder) =>
      Promise.all(paths.map((path) => sealFolder(join(repo.path, path), path, { folder, context: this.#context }))),
    );
  }

  /** Keeping only saves time: whatever goes wrong in it, an install is still right. */
  async #attempt<Result>(repo: TaskRepo, work: () => Promise<Result>): Promise<Result | undefined> {
    try {
      return await work();
    } catch (error) {
      this.#context.debug(`${repo.name}: dependencies not kept: ${messageOf(error)}`);
      return undefined;
    }
  }
}
