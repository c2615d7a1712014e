import type { Environment } from './agent.ts';
import type { Config } from './config.ts';
import type { SourceRepo } from './hooks.ts';
import type { Plugin } from './plugin.ts';
import type { ProgressEvent, TaskReport } from './report.ts';
import type { Task } from './task.ts';

/** For all calls on a project or, among a call's own options, for that call. */
export interface CallOptions {
  onProgress?(event: ProgressEvent): void;
  /** Stops the agent or command that is running. The guards still run. */
  signal?: AbortSignal;
}

export interface ProjectOptions extends CallOptions {
  cwd?: string;
  /** The config file, in place of a search. */
  config?: string;
  /** Each as `--plugin` takes it, a plugin object, or a plugin object with its options. */
  plugins?: (string | Plugin<never> | [Plugin<never>, object])[];
  env?: Environment;
}

/** Each but `reference` is by repo name. */
export interface StartRequest {
  /** The task's branch. It may exist only if `from` holds all its commits. */
  branch?: Record<string, string>;
  /** The integration branch. */
  onto?: Record<string, string>;
  /** A branch or commit to go on from. Its commits become the task's changes. */
  from?: Record<string, string>;
  /** What the commits' `Refs` trailer names, in place of the id. */
  reference?: string;
}

export interface PrepareOptions extends StartRequest {
  /** Only these products. */
  repos?: string[];
  /** Discards what the task holds first. `restore` brings it back. */
  resetWorktree?: boolean;
}

export interface AgentOptions {
  prompt?: string;
  provider?: string;
  model?: string;
  /** Files that the task must change, as `<repo>:<path>`. */
  targets?: string[];
  /** Protected paths that this task may change, as globs. The task remembers them, and the next option too. */
  allow?: string[];
  /** Dependencies from a registry may change, with their lockfiles. */
  allowDependencies?: boolean;
  timeoutMs?: number;
}

export interface ResumeOptions extends AgentOptions {
  message?: string;
  /** Whole messages by repo name, in place of `message` and the repo's template. */
  repoMessages?: Record<string, string>;
  /** How many agent runs this call may spend. The default is the config's. */
  attempts?: number;
  /** False stops after the commit. */
  merge?: boolean;
}

export interface RunOptions extends PrepareOptions, ResumeOptions {}

export interface TrialOptions extends Omit<RunOptions, 'provider' | 'merge' | 'branch' | 'repoMessages'> {
  providers: string[];
}

export interface LandingPlan {
  repo: string;
  integration_branch: string;
  action: 'fast-forward' | 'merge' | 'squash' | 'keep-branch' | 'nothing';
  files: number;
}

export interface PruneReport {
  deleted: { repo: string; branch: string }[];
  unmerged: { repo: string; branch: string }[];
  stray_folders: string[];
  /** Worktrees under the base that git lists, with no folder and no task. `lost: true` has git forget them. */
  lost_worktrees: { repo: string; path: string }[];
  expired: string[];
  /** How many went of what is kept only to save time, such as `dropped_spares`. */
  [kind: `dropped_${string}s`]: number;
}

export interface OperationReport {
  name: string;
  summary: string;
  /** The names of the parameters that come before the options, in order. */
  parameters: string[];
  /** A JSON Schema of one object that holds the parameters by name, and `options`. */
  schema: Record<string, unknown>;
}

export interface PluginReport {
  name: string;
  enabled: boolean;
  /** `built-in`, `library`, or the file that it was loaded from. */
  source: string;
  provider: boolean;
  taps: string[];
}

export interface BatchTask extends Pick<
  RunOptions,
  'prompt' | 'provider' | 'model' | 'repos' | 'targets' | 'allow' | 'allowDependencies'
> {
  id: string;
  needs?: string[];
}

export interface BatchOptions {
  jobs?: number;
  attempts?: number;
  /** For each agent run. */
  timeoutMs?: number;
  /** The first wait after a rate limit. It doubles each time. */
  backoffMs?: number;
}

export interface BatchReport {
  tasks: TaskReport[];
  /** Tasks that did not start, and why. */
  skipped: { task: string; reason: string }[];
}

export interface CheckedTask {
  task: Task;
  report: TaskReport;
  /** By repo. */
  commits: Record<string, string>;
}

export interface Attendance {
  /** Aborted by `stop`, `release` and Ctrl-C. */
  signal: AbortSignal;
  /** Shows a line, and keeps it for `logs`. */
  say(text: string): void;
}

/**
 * The library. A method that changes a task resolves with its report, or rejects with a `RepoyokeError` whose `report`
 * says where the task stands. Each entry in the table of operations adds its method to those below.
 */
export interface Project {
  readonly config: Config;
  /** The task whose folder holds the working directory. */
  readonly currentTask: string | undefined;
  /** The given id, else `currentTask`, else a usage error. */
  taskId(id?: string): string;

  operations(): OperationReport[];
  plugins(): PluginReport[];
  /** The user's repositories, products first. */
  sources(): Promise<SourceRepo[]>;

  /** A task as plugins see it, for reading. It takes no lock, and works on a finished task too. */
  task(id: string): Promise<Task>;
  /**
   * Holds the task's lock, runs the checks, refuses uncommitted changes, and calls `action` with the checked commit of
   * each repo by name. For commands that send the work somewhere.
   */
  withCheckedTask<Result>(id: string, action: (checked: CheckedTask) => Promise<Result>): Promise<Result>;
  /**
   * For a long command that looks after a task between other commands on it. Other processes see the task as running,
   * and a second such command is refused. `step` names the work.
   */
  attend<Result>(id: string, step: string, action: (attendance: Attendance) => Promise<Result>): Promise<Result>;
}
