import type { Environment } from './agent.ts';
import type { Config } from './config.ts';
import type { Diagnosis, SourceRepo } from './hooks.ts';
import type { Plugin } from './plugin.ts';
import type { ProgressEvent, TaskReport } from './report.ts';
import type { Task } from './task.ts';

export interface ProjectOptions {
  cwd?: string;
  /** The config file, in place of a search. */
  config?: string;
  /** Each as `--plugin` takes it, a plugin object, or a plugin object with its options. */
  plugins?: (string | Plugin<never> | [Plugin<never>, object])[];
  env?: Environment;
  onProgress?(event: ProgressEvent): void;
  /** Stops the agent or command that is running. The guards still run. */
  signal?: AbortSignal;
}

export interface PrepareOptions {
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
  timeoutMs?: number;
  /** Hands the terminal to the agent. */
  interactive?: boolean;
}

export interface ResumeOptions extends AgentOptions {
  message?: string;
  /** False stops after the commit. */
  merge?: boolean;
}

export interface RunOptions extends PrepareOptions, ResumeOptions {}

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
}

export interface PluginReport {
  name: string;
  enabled: boolean;
  /** `built-in`, `library`, or the file that it was loaded from. */
  source: string;
  provider: boolean;
  taps: string[];
}

export interface BatchTask extends Pick<RunOptions, 'prompt' | 'provider' | 'model' | 'repos' | 'targets'> {
  id: string;
  needs?: string[];
}

export interface BatchOptions {
  jobs?: number;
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

/**
 * The library. A method that changes a task resolves with its report, or rejects with a `RepoyokeError` whose `report`
 * says where the task stands.
 */
export interface Project {
  readonly config: Config;
  /** The task whose folder holds the working directory. */
  readonly currentTask: string | undefined;
  /** The given id, else `currentTask`, else a usage error. */
  taskId(id?: string): string;

  run(id: string, options: RunOptions): Promise<TaskReport>;
  resume(id: string, options?: ResumeOptions): Promise<TaskReport>;
  prepare(id: string, options?: PrepareOptions): Promise<TaskReport>;
  add(id: string, repo: string): Promise<TaskReport>;
  agent(id: string, options: AgentOptions): Promise<TaskReport>;
  check(id: string): Promise<TaskReport>;
  accept(id: string, findings: string[], options?: { reason?: string }): Promise<TaskReport>;
  revert(id: string, findings: string[], options?: { reason?: string }): Promise<TaskReport>;
  commit(id: string, options?: { message?: string }): Promise<TaskReport>;
  sync(id: string): Promise<TaskReport>;
  merge(id: string, options?: { dryRun?: boolean }): Promise<TaskReport & { plan: LandingPlan[] }>;
  remove(id: string, options?: { force?: boolean }): Promise<TaskReport>;
  release(id: string, options?: { resetWorktree?: boolean }): Promise<TaskReport>;
  /** Brings back the latest discard, or the one that `from` names. */
  restore(id: string, options?: { from?: string }): Promise<TaskReport>;
  prune(options?: { dryRun?: boolean; lost?: boolean }): Promise<PruneReport>;
  batch(tasks: BatchTask[], options?: BatchOptions): Promise<BatchReport>;
  trial(id: string, options: Omit<RunOptions, 'provider' | 'merge'> & { providers: string[] }): Promise<BatchReport>;

  /** From the records alone, unless `changes` asks for a look at the worktrees. */
  status(id: string, options?: { changes?: boolean }): Promise<TaskReport>;
  /** Unfinished tasks; with `all`, finished ones too. */
  list(options?: { all?: boolean; changes?: boolean }): Promise<TaskReport[]>;
  /** One patch over all repos, with each repo's paths under its name. With `binary`, `git apply` takes all of it. */
  diff(id: string, options?: { binary?: boolean }): Promise<Buffer>;
  doctor(): Promise<Diagnosis[]>;
  plugins(): PluginReport[];
  /** The user's repositories, products first. */
  sources(): Promise<SourceRepo[]>;

  /** A task as plugins see it, for reading. It takes no lock, and works on a finished task too. */
  task(id: string): Promise<Task>;
  /**
   * Holds the task's lock, runs the checks, refuses uncommitted changes, and calls `action` with the checked commit of
   * each repo by name. For commands that send the work somewhere.
   */
  withCheckedTask<Result>(
    id: string,
    action: (checked: { task: Task; report: TaskReport; commits: Record<string, string> }) => Promise<Result>,
  ): Promise<Result>;
}
