import { mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Git, RawPath } from '../contract/git.ts';
import type { Checkout } from '../contract/task.ts';
import type { GitListing } from '../git/listing.ts';
import { diskPath, displayPath } from '../git/paths.ts';
import { SUBMODULE_MODE } from '../git/trees.ts';
import type { Store } from '../store/store.ts';
import { trash } from '../store/trash.ts';
import { movePath, readIfPresent, writePrivateFile } from '../support/files.ts';
import { onlyConverted } from '../worktree/conversions.ts';
import type { Worktree } from '../worktree/worktree.ts';

/** One repo's files in a room. Git reads them through the task's git folder and a private index, never the room's own. */
export class RoomCheckout implements Checkout {
  readonly name: string;
  readonly path: string;
  readonly git: Git;
  readonly repo: Worktree;
  /** Git rewrites each file that differs from what this index recorded, so no command may ever refresh it. */
  readonly index: string;
  /** Holds all that is private to this checkout. */
  readonly folder: string;
  readonly #store: Store;
  #files: GitListing | undefined;

  constructor(store: Store, repo: Worktree, path: string, folder: string) {
    this.#store = store;
    this.repo = repo;
    this.name = repo.name;
    this.path = path;
    this.folder = folder;
    this.index = join(folder, 'index');
    this.git = repo.gitFor(path, this.index);
  }

  /** Where the files wait between uses, so that nothing that lay beside them lasts. */
  get parked(): string {
    return join(this.folder, 'files');
  }

  get previous(): string {
    return join(this.folder, 'previous');
  }

  async files(): Promise<GitListing> {
    return this.#files!;
  }

  /** Makes the folder hold exactly `tree`. All else that it held goes to `previous`. */
  async reset(tree: string): Promise<void> {
    const files = (this.#files = await this.repo.history.list(tree));
    // Equal blobs give equal files only under the same rules.
    const attributes = files.endingIn('.gitattributes').map((path) => files.get(path));
    const settings = (await this.repo.gitConfig()).filter(({ key }) =>
      /^(core\.(autocrlf|eol|symlinks|sparsecheckout)|filter\.)/.test(key),
    );
    const rules = JSON.stringify([this.path, this.repo.commonDir, attributes, settings]);
    const rulesFile = join(this.folder, 'rules');
    trash(this.#store, this.previous);
    try {
      if (readIfPresent(rulesFile) !== rules) throw new Error('The files were written under other rules.');
      movePath(this.parked, this.path);
      this.#moveStrangersAway(files, '');
      await this.restoreTracked(tree);
    } catch {
      // Whatever a command did to the folder, a new one will do.
      for (const path of [this.parked, this.path, this.previous, this.index]) trash(this.#store, path);
      mkdirSync(this.path, { recursive: true });
      writePrivateFile(rulesFile, rules);
      await this.restoreTracked(tree);
    }
    mkdirSync(this.previous, { recursive: true });
  }

  async restoreTracked(tree: string): Promise<void> {
    rmSync(`${this.index}.lock`, { force: true });
    await this.git.bytes(['read-tree', '--reset', '-u', '--no-recurse-submodules', tree]);
  }

  /** The tracked files that commands have changed or deleted. */
  async modified(): Promise<RawPath[]> {
    // Git would look into a submodule, under whatever config lies there.
    const submodules = this.#files!.withMode(SUBMODULE_MODE).map((path) => `:(exclude,literal)${displayPath(path)}`);
    const paths = await this.git.fields(['ls-files', '-z', '--modified', '--', '.', ...submodules], {
      env: { GIT_LITERAL_PATHSPECS: '0' },
    });
    const place = { git: this.git, root: this.path, tracked: this.#files!, pinned: this.repo.record.pinned_settings };
    const untouched = new Set(await onlyConverted(place, paths));
    return paths.filter((path) => !untouched.has(path));
  }

  #moveStrangersAway(files: GitListing, prefix: RawPath): void {
    const tracked = files.namesIn(prefix);
    for (const entry of readdirSync(diskPath(this.path, prefix), { withFileTypes: true, encoding: 'latin1' })) {
      const path = prefix + entry.name;
      if (entry.isDirectory() && files.hasBelow(path)) this.#moveStrangersAway(files, `${path}/`);
      else if (entry.isDirectory() || !tracked.has(entry.name)) {
        mkdirSync(diskPath(this.previous, prefix), { recursive: true });
        renameSync(diskPath(this.path, path), diskPath(this.previous, path));
      }
    }
  }
}
