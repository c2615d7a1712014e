import type {
  AsyncSeriesBailHook,
  AsyncSeriesHook,
  AsyncSeriesWaterfallHook,
  SyncHook,
  SyncWaterfallHook,
} from 'tapable';
import type { Access, Command, ConfineRequest, Environment, Launch, LaunchRequest, Purpose } from './agent.ts';
import type { CommandDefinition } from './command.ts';
import type { CommandSpec, Config, RepoInput } from './config.ts';
import type { CountedChange, Git, Listing, RawPath } from './git.ts';
import type { ProgressEvent, TaskReport } from './report.ts';
import type { Checkout, Finding, FindingInput, Link, Site, Task, TaskRepo } from './task.ts';

export interface Hooks {
  /** Starts from the config's `repos`. A tap adds, drops or changes products; the outcome is validated again. */
  resolveRepos: AsyncSeriesWaterfallHook<[RepoInput[], { project: string }]>;
  /** Before `run` or `prepare` makes anything. A throw refuses the task. */
  beforeStart: AsyncSeriesHook<[{ id: string }]>;
  /** Once git has registered a worktree, also a lost or restored one, and before any of its files is written. */
  beforeCheckout: AsyncSeriesHook<[RepoRequest]>;
  /**
   * Fills a worktree that is registered and holds only its `.git` pointer. Return true once the files and
   * `<gitDir>/index` match `base`. A plain checkout is the last tap.
   */
  createWorktree: AsyncSeriesBailHook<[CreateRequest], true | undefined>;
  /** Names the packages that a site's repos provide to each other. Libraries are set up before their consumers. */
  findLinks: AsyncSeriesWaterfallHook<[Link[], { task: Task; site: Site }]>;
  /** Installs and builds in a new worktree. Repos are set up concurrently. */
  setupWorktree: AsyncSeriesHook<[SetupRequest]>;
  /** Keeps a worktree usable once its base has moved. A failure is only a warning. */
  refreshWorktree: AsyncSeriesHook<[RefreshRequest]>;
  /** Says what a repo needs a clean room for, beside its validations and the hooks that are installed. */
  planRoom: AsyncSeriesHook<[RoomPlanRequest]>;
  /** Installs and builds in a clean room's checkout. A failure counts as a failed validation. */
  setupRoom: AsyncSeriesHook<[RoomRequest]>;
  /** Starts from core's own sections of the prompt, which follow the user's words. Each is Markdown with a heading. */
  composePrompt: AsyncSeriesWaterfallHook<[string[], { task: Task }]>;
  /** The chosen provider completes the launch. */
  buildProviderArgs: AsyncSeriesWaterfallHook<[Launch, LaunchRequest]>;
  /** Wraps each agent, validation, git hook and set-up step that is not confined yet. */
  confineCommand: AsyncSeriesWaterfallHook<[Command, ConfineRequest]>;
  /** Just before such a command starts, once it is known whether it is confined. */
  beforeRun: AsyncSeriesHook<[RunNotice]>;
  /** Guards save what they will compare, per repo. */
  captureBaseline: AsyncSeriesHook<[BaselineRequest]>;
  /** Guards report findings, per repo. A throw is a finding, and the other guards still run. */
  checkProtected: AsyncSeriesHook<[CheckRequest]>;
  /** Undoes a finding. Without an answer, a file is put back as the base has it. */
  revertFinding: AsyncSeriesBailHook<[RevertRequest], RevertOutcome | undefined>;
  /** Fires when a command that changed a task ends, however it ends, and once while a landing is built. */
  recordEvidence: AsyncSeriesHook<[EvidenceRequest]>;
  /** When a command that changed a task has ended, however it ended, and its evidence is written. A throw only warns. */
  afterCommand: AsyncSeriesHook<[{ task: Task; report: TaskReport }]>;
  /** For each worktree that is about to be removed or discarded. */
  beforeRemove: AsyncSeriesHook<[RepoRequest & Pick<SetupRequest, 'run'> & { discard: boolean }]>;
  /**
   * Takes away the folder of a worktree that passed the loss check. Return true once `repo.path` is gone. Moving it to
   * the trash is the last tap.
   */
  removeWorktree: AsyncSeriesBailHook<[RemoveRequest], true | undefined>;
  /** On `prune`, for plugins to drop what they keep. */
  prune: AsyncSeriesHook<[PruneRequest]>;
  /** Each event that `onProgress` gets, but for `debug`. A throw is ignored. */
  progress: SyncHook<[ProgressEvent]>;
  /** Adds commands, or wraps existing ones. */
  defineCommands: SyncWaterfallHook<[CommandDefinition[]]>;
  /** Adds rows to `doctor`. */
  diagnose: AsyncSeriesHook<[DiagnoseRequest]>;
}

export interface RepoRequest {
  task: Task;
  repo: TaskRepo;
}

export interface CreateRequest extends RepoRequest {
  /** What the worktree is to hold. */
  files: Listing;
}

export interface SetupRequest extends RepoRequest {
  /** The files to set up, and those of the other repos. */
  checkout: Checkout;
  site: Site;
  /** The packages that this repo is to take from the site's other checkouts, which are set up already. */
  links: readonly Link[];
  /**
   * Runs a command in the checkout: confined, logged and recorded. It rejects if the command fails. From the first line
   * that matches `outputEnd` on, its output goes only to the log.
   */
  run(command: CommandSpec, options?: { env?: Environment; outputEnd?: RegExp } & Partial<Access>): Promise<void>;
}

export interface RefreshRequest extends SetupRequest {
  /** The paths that the base has changed. */
  changed: string[];
}

export interface RoomPlanRequest extends RepoRequest {
  changes: readonly CountedChange[];
  /** `hooks`: the repo has commit hooks once it is set up. `set-up`: its set-up must pass, even with no validations. */
  needs(what: 'hooks' | 'set-up'): void;
}

export interface RoomRequest extends SetupRequest {
  /** A `warm-up` gets the room ready with the base's code while the agent works. */
  use: 'warm-up' | 'hooks' | 'validation';
  /** What the checkout holds. */
  tree: string;
  /** What each of the site's checkouts holds. */
  trees: readonly string[];
  /**
   * All that the room's last use left beside tracked files, under the same relative paths. Move back what is proved
   * untouched; the rest is deleted.
   */
  previous: string;
  /** The last use held only trees that have landed. */
  previousLanded: boolean;
  /** Private to this room and repo, and out of every command's reach. It lasts from one use to the next. */
  stateFolder: string;
}

export interface BaselineRequest extends RepoRequest {
  /**
   * `before-setup` and `after-setup` fire once for a new worktree. `before-run` fires before an agent, a validation or
   * a commit hook, unless an earlier run has not yet passed the `state` phase: what it did never becomes the baseline.
   */
  moment: 'before-setup' | 'after-setup' | 'before-run';
}

export interface CheckRequest extends RepoRequest {
  /** `state` comes before any file is read through git, and a finding there ends the check. */
  phase: 'state' | 'tree';
  /** Something has run since `before-run` and has not yet passed the `state` phase. */
  afterRun: boolean;
  /** The commit that `changes` start from: the base or, when `merged`, the tip of the integration branch. */
  from: string;
  /** The snapshot or the merged tree. Null in the `state` phase. */
  tree: string | null;
  /** Without repoyoke's own records and what set-up changed. Empty in the `state` phase. */
  changes: readonly CountedChange[];
  /** `tree` is what landing would produce, and is not on disk. */
  merged: boolean;
  /** Paths whose staged content is in neither HEAD nor the worktree. Empty in the `state` phase. */
  stagedOnly: readonly RawPath[];
  /** The repo's files before a failure first went back to the agent unattended, if one has. */
  roundStart: string | null;
  report(finding: FindingInput): void;
  /** Points a reviewer at a file, at the top of the result. It blocks nothing, and counts only for the snapshot. */
  note(note: { rawPath: RawPath; message: string }): void;
}

export interface RevertRequest extends RepoRequest {
  /** Core has already saved a copy of the file, if it is one. */
  finding: Finding;
  /** Moves a file or folder of the worktree to the rescue folder, and gives its new place. */
  setAside(path: RawPath): string;
  /** Keeps a commit from `git gc` for as long as rescued files are kept. */
  keepCommit(id: string): Promise<void>;
}

export interface RevertOutcome {
  /** False when only a person can undo it; `message` then says how. */
  reverted: boolean;
  message: string;
}

export interface EvidenceRequest {
  task: Task;
  /** While `landing`, `landed` names the commits that the products are about to get. */
  report: TaskReport;
  landing: boolean;
  /** Names a file that the tap wrote, under `records` in the report. */
  register(name: string, file: string): void;
  /** While `landing`, commits a file to `<records>/<task>/<name>` in the project. Otherwise does nothing. */
  publish(name: string, content: string): void;
}

export interface RemoveRequest extends RepoRequest {
  /** Where the worktree lay. It was moved to `repo.path`, out of every editor's reach, before it was judged. */
  formerPath: string;
  /** A private index of the files as git last saw them. It has no flag that could hide an edit. */
  index: string;
}

export interface Diagnosis {
  subject: string;
  status: 'ok' | 'warning' | 'problem';
  detail: string;
  hint?: string;
}

export interface RunNotice {
  task: Task;
  purpose: Purpose;
  confined: boolean;
  /** As in `confineCommand`. */
  baseCode: boolean;
}

export interface PruneRequest {
  dryRun: boolean;
  /** What is kept only to save time is to go too. */
  spares: boolean;
  /** Reports how many things of a kind went. `noun` is one singular word, such as `spare`. */
  dropped(noun: string, count: number): void;
}

export interface DiagnoseRequest {
  config: Config;
  add(row: Diagnosis): void;
}

/** A user's repository, outside any task. */
export interface SourceRepo {
  name: string;
  source: string;
  bare: boolean;
  commonDir: string;
  integrationBranch: string;
  /** The tip of that branch. */
  tip: string;
  git: Git;
}
