export type Integration = 'merge' | 'squash' | 'branch';

/** A line for `sh -c`, or a program and its arguments. */
export type CommandSpec = string | string[];

export interface SetupConfig {
  /** `true` detects the command and skips the step when there is none. */
  install: boolean | CommandSpec;
  build: boolean | CommandSpec;
  /** Ignored folders that a clean room keeps from a use whose trees landed. Without it, the ecosystem's own. */
  cache?: string[];
  /** Runs in a worktree that is about to be removed. */
  teardown?: CommandSpec;
}

export interface RepoConfig {
  name: string;
  /** The user's checkout; read from inside a task, that task's worktree of this repo. */
  path: string;
  /** Always the user's checkout. */
  source: string;
  integration_branch?: string;
  integration: Integration;
  start_from: 'local' | 'upstream';
  /** Templates. */
  branch: string;
  commit_message: string;
  url?: string;
  /** Where its configured commands run, from its top: the config's subfolder, or else empty. */
  folder: string;
  setup: SetupConfig;
  validate: CommandSpec[];
  links: boolean;
}

/** A repo as the config file or a `resolveRepos` tap gives it. */
export interface RepoInput extends Partial<Pick<RepoConfig, 'start_from' | 'branch' | 'commit_message' | 'url'>> {
  name: string;
  path: string;
  integration_branch?: string;
  integration?: Integration;
  setup?: Partial<SetupConfig>;
  validate?: CommandSpec[];
  links?: boolean;
}

export type PluginOptions = Record<string, unknown>;

/** The config with defaults filled in and every path absolute. */
export interface Config {
  /** Null when the project has no config. */
  file: string | null;
  /** Where its relative paths start, in the user's checkout. */
  folder: string;
  worktree_base: string;
  provider?: string;
  /** Relative to the top of the project repo. */
  records: string | false;
  attempts: number;
  validate_jobs?: number;
  project: RepoConfig;
  repos: RepoConfig[];
  plugins: Record<string, PluginOptions | boolean>;
}
