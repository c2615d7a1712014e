import type { AsyncSeriesBailHook, AsyncSeriesHook, AsyncSeriesWaterfallHook, SyncWaterfallHook } from 'tapable';
import type { Command, ConfineRequest, Launch, LaunchRequest } from './agent.ts';
import type { CommandDefinition } from './command.ts';
import type { CommandSpec, Config, RepoInput } from './config.ts';
import type { CountedChange, FolderStamp, Git, Listing, RawPath } from './git.ts';
import type { TaskReport } from './report.ts';
import type { Finding, FindingInput, Task, TaskRepo } from './task.ts';

export interface Hooks {
  /** Starts from the config's `repos`. A tap adds, drops or changes products; the outcome is validated again. */
  resolveRepos: AsyncSeriesWaterfallHook<[RepoInput[], { project: string }]>;
  /**
   * Fills a worktree that is registered and holds only its `.git` pointer. Return true once the files and
   * `<gitDir>/index` match `base`. A plain checkout is the last tap.
   */
  createWorktree: AsyncSeriesBailHook<[CreateRequest], true | undefined>;
  /** Installs and builds in a new worktree. Repos are set up concurrently. */
  setupWorktree: AsyncSeriesHook<[SetupRequest]>;
  /** Before validations, if the base has moved since set-up. Commands are confined, as validations are. */
  refreshWorktree: AsyncSeriesHook<[RefreshRequest]>;
  /** The chosen provider completes the launch. */
  buildProviderArgs: AsyncSeriesWaterfallHook<[Launch, LaunchRequest]>;
  /** Wraps whatever may run the agent's code, and agents that do not confine themselves. */
  confineCommand: AsyncSeriesWaterfallHook<[Command, ConfineRequest]>;
  /** Guards save what they will compare, per repo. */
  captureBaseline: AsyncSeriesHook<[BaselineRequest]>;
  /** Guards report findings, per repo. A throw is a finding, and the other guards still run. */
  checkProtected: AsyncSeriesHook<[CheckRequest]>;
  /** Undoes a finding. Without an answer, a file is put back as the base has it. */
  revertFinding: AsyncSeriesBailHook<[RevertRequest], RevertOutcome | undefined>;
  /** Fires when a command that changed a task ends, however it ends, and once while a landing is built. */
  recordEvidence: AsyncSeriesHook<[EvidenceRequest]>;
  /**
   * Takes away the folder of a worktree that passed the loss check. Return true once `repo.path` is gone. Moving it to
   * the trash is the last tap.
   */
  removeWorktree: AsyncSeriesBailHook<[RemoveRequest], true | undefined>;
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
  /** Call it once the folders hold `files` and nothing else. Core then need not read those that keep their stamp. */
  stampFolders(): FolderStamp[];
}

export interface SetupRequest extends RepoRequest {
  /** Runs a command in the worktree, logged and recorded. If it fails, so does set-up. */
  run(command: CommandSpec, options?: { env?: Record<string, string> }): Promise<void>;
  /** Says that this tap wrote no more than this. If every tap does, core need not scan the worktree for the rest. */
  wroteOnly(what: 'nothing' | 'ignored files'): void;
}

export interface RefreshRequest extends RepoRequest {
  /** The paths that the base has changed. */
  changed: string[];
  /** As in set-up, but a failure is only a warning. */
  run: SetupRequest['run'];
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
  report(finding: FindingInput): void;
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
  /** A private index of the files as git last saw them. It has no flag that could hide an edit. */
  index: string;
}

export interface Diagnosis {
  subject: string;
  status: 'ok' | 'warning' | 'problem';
  detail: string;
  hint?: string;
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
