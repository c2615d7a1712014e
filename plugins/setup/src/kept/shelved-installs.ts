import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { PluginContext, TaskRepo } from '@repoyoke/core';
import type { Shelf } from '@repoyoke/shelf';
import { moveInside } from '../files.ts';
import { tryKeeping, type Job } from '../job.ts';
import { InstallsInUse } from './in-use.ts';
import { readInstall, type Install, type InstallStore } from './install.ts';
import { canMove, findPathFiles } from './relocate.ts';
import { additionsTo, isUntouched, isVirtualEnvironment, type Workplace } from './seal.ts';
import { copySealed, moveSealed } from './transfer.ts';

/** The installs of worktrees: on the shelf, as a parcel of `files` and `install.json`, or in use by another task. */
export class ShelvedInstalls implements InstallStore {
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

  take(job: Job, key: string): Promise<Install | undefined> {
    const { repo, root } = job;
    return this.withWorkplace(async (place) => {
      for (let parcel; (parcel = this.#shelf.take(repo.name, key, place.folder));) {
        const install = readInstall(join(parcel, 'install.json'));
        const files = join(parcel, 'files');
        if (!install || !canMove(install, job) || !(await isUntouched(files, install.seal, place))) continue;
        moveSealed(files, root, install.seal);
        this.#context.debug(`${repo.name}: moved a kept install in`);
        return install;
      }
      for (const install of this.#inUse.withKey(key)) {
        const files = join(place.folder, crypto.randomUUID());
        const seal = canMove(install, job) && (await copySealed(install.checkout, files, install.seal, place));
        if (!seal) continue;
        moveSealed(files, root, seal);
        this.#context.debug(`${repo.name}: copied the install of ${install.checkout}`);
        return { ...install, seal };
      }
      return undefined;
    });
  }

  admit(job: Job, paths: string[]): Promise<string[]> {
    return findPathFiles(job, paths);
  }

  remember(install: Install): void {
    this.#inUse.add(install);
  }

  withWorkplace<Result>(work: (place: Workplace) => Promise<Result>): Promise<Result> {
    return this.#shelf.withWorkbench((folder) => work({ folder, context: this.#context }));
  }

  inTurn<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
    const first = this.#firstToAsk.get(key);
    if (first) return first.then(work, work);
    const outcome = work().finally(() => this.#firstToAsk.delete(key));
    this.#firstToAsk.set(key, outcome);
    return outcome;
  }

  /** Takes the install out of a worktree that is about to go. The task that claims it proves it untouched. */
  async shelve(repo: TaskRepo, formerPath: string): Promise<void> {
    await this.#pack(repo, this.#inUse.remove(formerPath), async ({ seal }, files) => {
      moveSealed(repo.path, files, seal);
      return true;
    });
  }

  /** For its bytecode, the loss check would take a virtual environment for changed and set it aside. The seal knows better. */
  async shelveAheadOfLossCheck(repo: TaskRepo): Promise<void> {
    const install = this.#inUse.find(repo.path);
    if (!install?.seal.entries.some(isVirtualEnvironment)) return;
    await this.#pack(repo, install, async ({ seal }, files, place) => {
      if (!(await isUntouched(repo.path, seal, place))) return false;
      for (const { path } of seal.entries) moveInside(repo.path, files, path);
      // A file may have been saved since the first look.
      const isStillUntouched = await isUntouched(files, seal, place);
      const back = isStillUntouched ? additionsTo(files, seal) : seal.entries.map(({ path }) => path);
      for (const path of back) moveInside(files, repo.path, path);
      if (isStillUntouched) this.#inUse.remove(repo.path);
      return isStillUntouched;
    });
  }

  async #pack(
    repo: TaskRepo,
    install: Install | undefined,
    fill: (install: Install, files: string, place: Workplace) => Promise<boolean>,
  ): Promise<void> {
    if (!install || this.#shelf.count(repo.name, install.key) >= this.#limit) return;
    await tryKeeping({ context: this.#context, repo }, () =>
      this.withWorkplace(async (place) => {
        const parcel = join(place.folder, 'parcel');
        if (!(await fill(install, join(parcel, 'files'), place))) return;
        writeFileSync(join(parcel, 'install.json'), JSON.stringify(install));
        this.#shelf.put(repo.name, install.key, parcel, this.#limit);
      }),
    );
  }
}
