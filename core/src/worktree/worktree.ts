import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { PROJECT } from '../config/resolve.ts';
import type { CommandSpec, Integration, SetupConfig } from '../contract/config.ts';
import type { CountedChange, Git, GitConfigEntry, GitOptions, Inventory } from '../contract/git.ts';
import type { Checkout, Storage, TaskRepo } from '../contract/task.ts';
import { RepoyokeError } from '../errors.ts';
import { gitFolderOf, operationIn, worktreeOf } from '../git/git-folders.ts';
import { takeInventory } from '../git/inventory.ts';
import { branchRef, updateRefs, type HeadWithTree, type Tip } from '../git/refs.ts';
import { isOn, overridesFor, readGitConfig, type Settings } from '../git/settings.ts';
import type { Runtime } from '../runtime.ts';
import type { RepoRecord, TaskRecord } from '../store/record.ts';
import { Memo } from '../support/concurrency.ts';
import { isSamePath, listFolder, lstatIfPresent } from '../support/files.ts';
import { viewOf } from '../support/view.ts';
import { History } from './history.ts';
import { Snapshots, type SetupChanges } from './snapshot.ts';
import { SPARSE } from './sparse.ts';
import type { ToolFolderStamp } from './tool-folders.ts';

/** Every file is compared in full, whatever the user's own checkout does to go faster. */
const WORKTREE_SETTINGS: Settings = {
  'index.sparse': 'false',
  'core.splitIndex': 'false',
  'core.untrackedCache': 'false',
  'core.trustctime': 'true',
  'core.checkStat': 'default',
};

/** What a worktree holds once set-up is done, which is nobody's work. */
export interface AfterSetup {
  changes: SetupChanges;
  /** The stat signature of every file that git does not track. */
  untracked: Record<string, string>;
  /** From the end of the first set-up. */
  toolFolders?: ToolFolderStamp;
  /** What was there when set-up began, kept until its end has been noted. */
  start?: { tree: string; untracked: Record<string, string> };
}

export function labelOf(repo: string, text: string): string {
  return repo === PROJECT ? text : `${repo}:${text}`;
}

/** The git commands that write a worktree's files. */
const WRITES_FILES =
  /^(apply|checkout|checkout-index|clean|merge|mv|read-tree.* -u|reset|restore|rm|stash|submodule|switch)( |$)/;

const SHOWN_TO_PLUGINS = [
  'name',
  'isProject',
  'path',
  'source',
  'bare',
  'commonDir',
  'gitDir',
  'branch',
  'madeBranch',
  'integrationBranch',
  'integration',
  'base',
  'setup',
  'validate',
  'folder',
  'git',
  'sourceGit',
  'label',
  'isLinked',
  'operation',
  'head',
  'gitConfig',
  'inventory',
] as const;

/**
 * One repo of a task. Its config, snapshot and inventory are remembered until its own git writes files, foreign code
 * has run, or `forget` is called. Plugins get its `view`.
 */
export class Worktree {
  readonly record: RepoRecord;
  readonly name: string;
  readonly isProject: boolean;
  /** Where its files lie. That is `record.path`, but while it is being removed. */
  path: string;
  readonly source: string;
  readonly bare: boolean;
  readonly commonDir: string;
  readonly branch: string;
  readonly ref: string;
  readonly integrationBranch: string;
  readonly integrationRef: string;
  readonly integration: Integration;
  readonly setup: SetupConfig;
  readonly validate: CommandSpec[];
  readonly folder: string;
  git: Git;
  readonly sourceGit: Git;
  readonly history: History;
  readonly snapshots: Snapshots;
  readonly afterSetup: Storage<AfterSetup>;
  readonly view: TaskRepo;
  readonly checkout: Checkout;
  readonly #runtime: Runtime;
  readonly #task: TaskRecord;
  readonly #memo = new Memo();
  readonly #onChange: () => void;

  constructor(runtime: Runtime, task: TaskRecord, record: RepoRecord, onChange: () => void) {
    const { config, store } = runtime;
    this.#onChange = onChange;
    this.#runtime = runtime;
    this.#task = task;
    this.record = record;
    this.name = record.name;
    this.isProject = record.name === PROJECT;
    this.path = record.path;
    this.source = record.source;
    this.bare = record.bare;
    this.commonDir = record.common_dir;
    this.branch = record.branch;
    this.ref = branchRef(this.branch);
    this.integrationBranch = record.integration_branch;
    this.integrationRef = record.upstream?.ref ?? branchRef(record.integration_branch);
    this.integration = record.integration;
    // Commands follow the config, so that a mended one takes effect on `resume`.
    const current = [config.project, ...config.repos].find(({ name }) => name === record.name) ?? record;
    this.setup = current.setup;
    this.validate = current.validate;
    this.folder = this.isProject ? config.project.folder : '';

    this.sourceGit = runtime.git(record.source, {
      overrides: async () => overridesFor(await this.gitConfig(), record.trust),
      beforeEach: () => this.#assertRepositoryInPlace(),
    });
    this.git = this.#gitInWorktree(() => this.#exactSettings());
    this.history = new History(this.commonDir, () => (this.isUsable() ? this.git : this.sourceGit));
    this.afterSetup = store.storage(task.id, `core.after-setup.${record.name}`);
    this.snapshots = new Snapshots({
      git: () => this.git,
      root: () => this.path,
      pinned: record.pinned_settings,
      inventoryIfCaseless: async () => (isOn(await this.gitConfig(), 'core.ignorecase') ? this.inventory() : undefined),
      history: this.history,
      realIndex: () => join(this.gitDir, 'index'),
      seedIndex: join(store.stateFolder(task.id), 'indexes', record.name),
      seed: store.storage(task.id, `core.seed.${record.name}`),
      headTree: async () => (await this.head()).tree,
      setupChanges: () => this.afterSetup.read()?.changes ?? {},
      onTaken: (seen) => void (record.seen = seen),
    });
    this.view = viewOf(this as Worktree, [...SHOWN_TO_PLUGINS], {});
    this.checkout = viewOf(this as Worktree, ['name', 'path', 'git'], { files: () => this.snapshots.tracked() });
  }

  get base(): string {
    return this.record.base;
  }

  get madeBranch(): boolean {
    return this.record.made_branch;
  }

  get gitDir(): string {
    return this.record.git_dir ?? '';
  }

  label(text: string): string {
    return labelOf(this.name, text);
  }

  isPresent(): boolean {
    return lstatIfPresent(this.path) !== undefined;
  }

  /** What lies at its top, besides the `.git` pointer. */
  contents(): string[] {
    return listFolder(this.path).filter((name) => name !== '.git');
  }

  /** Git reuses the names of its worktree folders, so the recorded one may be another task's by now. */
  isRegistered(): boolean {
    return this.record.git_dir !== null && isSamePath(worktreeOf(this.gitDir), this.record.path);
  }

  /** Git can work here, if it is told where its folder is. */
  isUsable(): boolean {
    return this.isRegistered() && lstatIfPresent(this.path)?.isDirectory() === true;
  }

  isLinked(): boolean {
    const pointer = lstatIfPresent(join(this.path, '.git'));
    return this.isUsable() && pointer?.isFile() === true && isSamePath(gitFolderOf(this.path), this.gitDir);
  }

  assertUsable(): void {
    if (this.isUsable()) return;
    this.#assertRepositoryInPlace();
    const { id } = this.#task;
    const [problem, mend] = this.isPresent()
      ? ['is no longer one that git knows', `git -C ${this.source} worktree repair ${this.path}`]
      : ['is missing', `repoyoke prepare ${id}`];
    throw new RepoyokeError('refused', `The worktree of ${this.name} at ${this.path} ${problem}.`, {
      reason: 'worktree',
      hints: [...(this.isPresent() && !existsSync(this.gitDir) ? [] : [mend]), `repoyoke remove ${id} --force`],
    });
  }

  operation(): string | undefined {
    return this.isRegistered() ? operationIn(this.gitDir) : undefined;
  }

  async head(): Promise<HeadWithTree> {
    this.assertUsable();
    return this.history.head(this.#gitInWorktree(), this.gitDir, this.ref);
  }

  /** Where a branch of the repository is now. */
  readBranch(ref: string): Promise<Tip | undefined> {
    return this.history.branch(this.sourceGit, ref);
  }

  /** The head, which must be on the task's branch. */
  async tip(): Promise<Tip> {
    const { ref, commit, tree } = await this.head();
    if (ref === this.ref && commit && tree) return { commit, tree };
    throw new RepoyokeError('refused', `The worktree of ${this.name} is not on its branch ${this.branch}.`, {
      hints: [`git -C ${this.path} switch ${this.branch}`],
    });
  }

  /** Moves the task's branch to a commit on top of `parent`. A plain commit leaves the base where it is. */
  async advanceBranch(parent: string, commit: string, reason: string): Promise<void> {
    await updateRefs(this.git, [`update ${this.ref} ${commit} ${parent}`], `repoyoke: ${reason}`);
    if (this.record.base_for === parent) this.record.base_for = commit;
    this.#memo.clear('inventory');
  }

  gitConfig(): Promise<GitConfigEntry[]> {
    return this.#memo.get('config', () =>
      readGitConfig(this.isUsable() ? this.#gitInWorktree() : this.#runtime.git(this.source)),
    );
  }

  inventory(): Promise<Inventory> {
    return this.#memo.get('inventory', async () => {
      const tracked = await this.snapshots.tracked();
      // The walk holds this thread, so any git that is about to start goes first and runs beside it.
      await setImmediate();
      return takeInventory(this.path, tracked);
    });
  }

  /** The task's work between a commit and a tree: the plan and the result are left out. */
  async changesBetween(from: string, tree: string): Promise<CountedChange[]> {
    const changes = await this.history.count(from, tree);
    const own = this.isProject ? this.#task.own_blobs : [];
    return changes.filter(({ rawPath, after }) => !own.includes(`${after?.id} ${rawPath}`));
  }

  /** Follows its folder, which has been moved. Git's own record of it stays as it is. */
  relocate(path: string): void {
    this.path = path;
    this.git = this.#gitInWorktree(() => this.#exactSettings());
    this.forgetFiles();
  }

  forget(): void {
    this.#memo.clear('config');
    this.forgetFiles();
  }

  forgetFiles(): void {
    this.#memo.clear('inventory');
    this.snapshots.forget();
    this.#onChange();
  }

  /** The worktree's git, for another copy of its files that has an index of its own. */
  gitFor(folder: string, index: string): Git {
    return this.#runtime.git(folder, {
      overrides: () => this.#exactSettings(),
      place: () => ({ GIT_DIR: this.gitDir, GIT_WORK_TREE: folder, GIT_INDEX_FILE: index }),
    });
  }

  async #exactSettings(): Promise<GitOptions> {
    const { config: programs, env } = overridesFor(await this.gitConfig(), this.record.trust);
    const pinned = this.record.pinned_settings;
    // A person may end a sparse checkout, but no run can start one and so hide files from the validations.
    const isSparse = pinned[SPARSE] === 'true' && isOn(await this.gitConfig(), 'core.sparsecheckout');
    return { config: { ...WORKTREE_SETTINGS, ...pinned, [SPARSE]: String(isSparse), ...programs }, env };
  }

  #assertRepositoryInPlace(): void {
    if (existsSync(this.commonDir)) return;
    throw new RepoyokeError('refused', `The repository of ${this.name} is no longer at ${this.source}.`, {
      hints: ['Move it back.', `repoyoke remove ${this.#task.id} --force`],
    });
  }

  /** Git is told its folders, so that an edited `.git` pointer cannot send it elsewhere. */
  #gitInWorktree(overrides?: () => Promise<GitOptions>): Git {
    return this.#runtime.git(this.path, {
      overrides,
      beforeEach: () => this.assertUsable(),
      afterEach: (args) =>
        WRITES_FILES.test(args.filter((arg) => !arg.startsWith('--work-tree')).join(' ')) && this.forgetFiles(),
      place: () => ({ GIT_DIR: this.gitDir, GIT_WORK_TREE: this.path }),
    });
  }
}
