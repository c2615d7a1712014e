import type { Environment } from './agent.ts';
import type { CommandOption } from './command.ts';
import type { CommandSpec, Config, PluginOptions } from './config.ts';
import type { Git } from './git.ts';
import type { Hooks } from './hooks.ts';

export const API_VERSION = 1;

export interface Plugin<Options = PluginOptions> {
  name: string;
  apiVersion: number;
  /** Makes it a provider, which takes `command`, `args`, `env` and `model` beside its own options. */
  provider?: {
    command?: string;
    /** Runs when it is chosen, before anything changes. Throw if it could not start with these options. */
    checkOptions?(options: Options): void;
  };
  /** What it starts, beside a provider's `command` and `args`, so that guards can protect the scripts named there. */
  commands?(options: Options): CommandSpec[];
  /** More providers, made from its options. Each is loaded as a plugin with the options given here. */
  providers?(options: Options): { plugin: Plugin; options: PluginOptions }[];
  /** A JSON Schema for its options. Without one it takes none. */
  optionsSchema?: Record<string, unknown>;
  /** For a built-in: flags of every command, each of which sets its option of the same name. */
  flags?: CommandOption[];
  /**
   * Gives the config of a project that keeps it in another form. It is asked before any plugin is applied, so only a
   * built-in or one from `--plugin` can answer. The first answer counts.
   */
  findConfig?(request: ConfigRequest<Options>): Promise<ForeignConfig | undefined>;
  apply(hooks: Hooks, context: PluginContext<Options>): void | Promise<void>;
}

export interface ConfigRequest<Options = PluginOptions> {
  /** The top of a checkout that has no config of repoyoke's, unless `file` is given. */
  top: string;
  /** The file that `--config` or a task names. Answer only if it is the one that you would give. */
  file?: string;
  /** The checkout that the command was run in, when the question is whether it is one of this project's products. */
  product?: string;
  options: Options;
  env: Environment;
}

export interface ForeignConfig {
  file: string;
  /** As a config file would hold it. Its relative paths start at the top of the checkout. */
  content: object;
  /** Options with which the plugin would give this config again. A task remembers them. */
  remember?: PluginOptions;
}

export interface PluginContext<Options = PluginOptions> {
  readonly options: Readonly<Options>;
  /** Ready once `resolveRepos` has run: read it inside taps, not in `apply`. */
  readonly config: Config;
  /** The environment that repoyoke was given. Use it in place of `process.env`. */
  readonly env: Environment;
  /** A folder for this plugin's data across tasks, outside every granted root. It may not exist yet. */
  readonly dataFolder: string;
  /** The files of every plugin that was loaded by path. */
  readonly pluginFiles: readonly string[];
  /** What all plugins are set to start. Relative paths start at the config's folder. */
  readonly pluginCommands: readonly CommandSpec[];
  /** Safe git in a folder. */
  git(folder: string): Git;
  /** Runs a short program to its end. It never rejects: `exitCode` is null if it did not start or was killed. */
  exec(command: string, args: string[], options?: ExecOptions): Promise<ExecResult>;
  /** Finds a program on PATH. */
  which(command: string): Promise<string | null>;
  /** Moves a file or folder under the worktree base out of the way at once, and deletes it in the background. */
  trash(path: string): void;
  warn(message: string): void;
  debug(message: string): void;
}

export interface ExecOptions {
  cwd?: string;
  /** Added to the environment. */
  env?: Environment;
  input?: string;
  timeoutMs?: number;
}

export interface ExecResult {
  exitCode: number | null;
  stdout: string;
  stderr: string;
}

/** Only gives a plugin its types, so that a plain object does as well. */
export function definePlugin<Options = PluginOptions>(plugin: Plugin<Options>): Plugin<Options> {
  return plugin;
}
