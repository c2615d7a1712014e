import { mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Git, Inventory, RawPath, TreeChange, TreeEntry } from '../contract/git.ts';
import type { Storage } from '../contract/task.ts';
import { DISPOSABLE_FOLDERS } from '../git/inventory.ts';
import { listIndex, type GitListing } from '../git/listing.ts';
import { nulTerminated } from '../git/paths.ts';
import { applyToIndex, asAdditions, sameEntry, SUBMODULE_MODE } from '../git/trees.ts';
import type { Seen } from '../store/record.ts';
import { Memo } from '../support/concurrency.ts';
import { copyIndex, linkIndex, listFolder, removeFile, statSignature } from '../support/files.ts';
import { onlyConverted } from './conversions.ts';
import type { History } from './history.ts';
import { renamesOfCase } from './letter-case.ts';
import { copySparseFlags, SEE_PRESENT_FILES, SPARSE } from './sparse.ts';

/** A tree and a private index that holds it. */
export interface IndexedTree {
  tree: string;
  index: string;
}

export interface Snapshot extends IndexedTree {
  /** Paths staged with content that neither HEAD nor the disk has, and the tree that holds that content. */
  stagedOnly: RawPath[];
  stagedTree: string;
}

/** What set-up made of a path; null where it deleted one. */
export type SetupChanges = Record<RawPath, TreeEntry | null>;

export interface SnapshotSource {
  git(): Git;
  root(): string;
  /** The git settings that were noted when the task began. */
  pinned: Record<string, string>;
  /** Nothing, where letter case counts. */
  inventoryIfCaseless(): Promise<Inventory | undefined>;
  history: History;
  /** The worktree's own index, which the agent can change. */
  realIndex(): string;
  /** A private copy of that index as repoyoke last wrote it. Its stat data makes a snapshot quick. */
  seedIndex: string;
  /** The seed's tree, and the signature that the real index had when the two were equal. */
  seed: Storage<{ tree: string; real: string }>;
  headTree(): Promise<string | null>;
  setupChanges(): SetupChanges;
  onTaken(seen: Seen): void;
}

let scratchCount = 0;

/**
 * The one snapshot: a worktree's files as a tree object. It is read through a private index, so that flags, stale stat
 * data or a lock in the real one hide nothing.
 */
export class Snapshots {
  readonly #source: SnapshotSource;
  readonly #memo = new Memo();
  readonly #scratchFiles: string[] = [];

  constructor(source: SnapshotSource) {
    this.#source = source;
  }

  /** The tracked paths. This reads no file of the worktree. */
  async tracked(): Promise<GitListing> {
    return (await this.#start()).entries;
  }

  take(): Promise<Snapshot> {
    return this.#memo.get('snapshot', async () => {
      const start = await this.#start();
      const index = this.#scratch(start.index);
      const at = statSync(index).ctimeMs;
      const { changed, added } = await this.#addEverything(index, start.entries);
      const stagedTree = start.tree ?? (await this.#writeTree(start.index));
      const onDisk = changed ? await this.#writeTree(index) : stagedTree;
      const head = await this.#source.headTree();
      if (!head) return { tree: onDisk, index, stagedTree, stagedOnly: [] };
      const tree = await this.#withoutSetupChanges({ tree: onDisk, index }, head);
      const stagedOnly = await this.#stagedOnly(head, stagedTree, onDisk, new Set(start.staged));
      const holdsNothing = (name: string): boolean =>
        !start.entries.hasBelow(name) && !added.some((path) => path.startsWith(`${name}/`));
      const ignored = listFolder(this.#source.root()).filter(
        (name) => DISPOSABLE_FOLDERS.has(name) && holdsNothing(name),
      );
      this.#source.onTaken({ tree, at, ignored });
      return { tree, index, stagedTree, stagedOnly };
    });
  }

  /** `tree` with some files replaced. The worktree is not touched. */
  withFiles(tree: string, files: Record<RawPath, string>): Promise<IndexedTree> {
    return this.withChanges(tree, asAdditions(files));
  }

  async withChanges(tree: string, changes: TreeChange[]): Promise<IndexedTree> {
    const { git, seed, seedIndex } = this.#source;
    const fromSeed = seed.read()?.tree === tree;
    const index = this.#scratch(fromSeed ? seedIndex : undefined);
    if (!fromSeed) await git().bytes(['read-tree', tree], { env: { GIT_INDEX_FILE: index } });
    await applyToIndex(git(), index, changes);
    return { tree: await this.#writeTree(index), index };
  }

  /** Whether the real index holds exactly `tree`, with nothing staged since. */
  isSeededWith(tree: string): boolean {
    const known = this.#source.seed.read();
    return known?.tree === tree && known.real === statSignature(this.#source.realIndex());
  }

  /** Makes `index` the worktree's real index, and the seed of later snapshots. */
  adopt({ tree, index }: IndexedTree): void {
    const { realIndex, seedIndex, seed } = this.#source;
    // The real index goes first: if a crash parts the two, its signature is off and the next snapshot compares them.
    if (index !== realIndex()) copyIndex(index, realIndex());
    mkdirSync(join(seedIndex, '..'), { recursive: true });
    const known = seed.read();
    if (known && known.tree !== tree) seed.write({ tree: '', real: '' });
    // An agent could write into the real index in place, so the seed is never a link to it.
    if (index === realIndex()) copyIndex(index, seedIndex);
    else linkIndex(index, seedIndex);
    seed.write({ tree, real: statSignature(realIndex()) });
    this.#memo.clear('start');
  }

  /** Call it when files may have changed. */
  forget(): void {
    this.#memo.clear('start', 'snapshot');
  }

  dispose(): void {
    this.#memo.clear();
    for (const file of this.#scratchFiles.splice(0)) removeFile(file);
  }

  /** The seed, with the real index's entries where they differ: a forced `git add` shows only there. */
  #start(): Promise<{ index: string; entries: GitListing; tree: string | undefined; staged: RawPath[] }> {
    return this.#memo.get('start', async () => {
      const { git, realIndex, seedIndex, seed } = this.#source;
      const known = seed.read();
      const seeded = await this.#seedEntries(known?.tree);
      const isTouched = known?.real !== statSignature(realIndex());
      const staged = isTouched ? seeded.changesTo(await listIndex(git(), realIndex())) : [];
      const entries = seeded.with(staged);
      const flagsMayDiffer = isTouched && this.#source.pinned[SPARSE] === 'true';
      if (staged.length === 0 && !flagsMayDiffer)
        return { index: seedIndex, entries, tree: known?.tree || undefined, staged: [] };
      const index = this.#scratch(seedIndex);
      await applyToIndex(git(), index, staged);
      if (flagsMayDiffer) await copySparseFlags(git(), index);
      return { index, entries, tree: undefined, staged: staged.map(({ rawPath }) => rawPath) };
    });
  }

  async #seedEntries(tree: string | undefined): Promise<GitListing> {
    const { git, history, seedIndex } = this.#source;
    // `git gc` may have deleted a tree that only the seed holds.
    return (tree && (await history.list(tree).catch(() => undefined))) || listIndex(git(), seedIndex);
  }

  /** `changed` is false when git found nothing to add or remove. */
  async #addEverything(index: string, entries: GitListing): Promise<{ changed: boolean; added: RawPath[] }> {
    const { git, root, pinned, inventoryIfCaseless } = this.#source;
    const inventory = await inventoryIfCaseless();
    const renames = inventory ? renamesOfCase(root(), inventory) : [];
    await applyToIndex(git(), index, renames);
    // Git would run `status` inside a submodule, under whatever config lies there.
    const pathspecs = ['.', ...entries.withMode(SUBMODULE_MODE).map((path) => `:(exclude,literal)${path}`)];
    const args = [
      'add',
      '--all',
      '--sparse',
      '--verbose',
      '--no-ignore-errors',
      '--pathspec-from-file=-',
      '--pathspec-file-nul',
    ];
    const env = { GIT_INDEX_FILE: index, GIT_LITERAL_PATHSPECS: '0' };
    const config = pinned[SPARSE] === 'true' ? SEE_PRESENT_FILES : {};
    const report = (await git().bytes(args, { input: nulTerminated(pathspecs), env, config })).toString('latin1');
    const added = Array.from(report.matchAll(/^add '([^]*?)'$/gm), ([, path]) => path!);
    const untouched = await onlyConverted({ git: git(), root: root(), tracked: entries, pinned }, added);
    const putBack = untouched.map((rawPath) => ({ rawPath, before: null, after: entries.get(rawPath)! }));
    await applyToIndex(git(), index, putBack);
    return { changed: report.length + renames.length > 0, added };
  }

  /** A file that is still as set-up left it counts as unchanged. */
  async #withoutSetupChanges({ tree, index }: IndexedTree, head: string): Promise<string> {
    const { git, history, setupChanges } = this.#source;
    const bySetup = new Map(Object.entries(setupChanges()));
    if (bySetup.size === 0) return tree;
    const undone = (await history.diff(tree, head)).filter(
      ({ rawPath, before }) => bySetup.has(rawPath) && sameEntry(before, bySetup.get(rawPath)),
    );
    await applyToIndex(git(), index, undone);
    return undone.length > 0 ? this.#writeTree(index) : tree;
  }

  /**
   * What repoyoke itself staged, for a hook, is no more than an earlier state of the file. It counts only when the
   * change is gone from the disk altogether, as after a hook that stashed it and died.
   */
  async #stagedOnly(head: string, staged: string, onDisk: string, byOthers: Set<RawPath>): Promise<RawPath[]> {
    if (staged === head || staged === onDisk) return [];
    const { history } = this.#source;
    const sinceStaged = new Map((await history.diff(staged, onDisk)).map(({ rawPath, after }) => [rawPath, after]));
    const changes = await history.diff(head, staged);
    // `git mv` stages a blob that HEAD has under the old name.
    const moved = new Set(changes.flatMap(({ before, after }) => (after ? [] : before!.id)));
    return changes
      .filter(({ rawPath, after }) => sinceStaged.has(rawPath) && !(after && moved.has(after.id)))
      .filter(({ rawPath, before, after }) =>
        byOthers.has(rawPath) ? after : sameEntry(before, sinceStaged.get(rawPath)),
      )
      .map(({ rawPath }) => rawPath);
  }

  #writeTree(index: string): Promise<string> {
    return this.#source.git().text(['write-tree'], { env: { GIT_INDEX_FILE: index } });
  }

  #scratch(copyOf: string | undefined): string {
    const file = `${this.#source.seedIndex}.${process.pid}-${Date.now()}-${scratchCount++}`;
    this.#scratchFiles.push(file);
    if (copyOf) linkIndex(copyOf, file);
    return file;
  }
}
