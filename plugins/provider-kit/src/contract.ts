import type {
  Environment,
  Launch,
  LaunchRequest,
  PluginContext,
  ProviderOptions,
  SandboxRules,
  Usage,
} from '@repoyoke/core';

/** Why something does not work on this machine, and what to do about it. */
export interface Obstacle {
  cause: string;
  remedy: string;
}

/**
 * What holds a run inside the task: repoyoke's sandbox around the CLI, only the CLI's own OS sandbox, or only its path
 * checks, with no shell.
 */
export type Confinement = 'own-sandbox' | 'outer-sandbox' | 'edits-only';

export interface CliOptions extends ProviderOptions {
  allow_validate?: boolean;
}

/** The light part of a provider, which every command loads. */
export interface AgentCli<Options extends CliOptions> {
  name: string;
  command: string;
  /** The next step when the CLI is missing, and when its login fails. */
  install: string;
  login: string;
  /** The version that the grants were tested against; null if none was. */
  verified: string | null;
  /** JSON Schema properties of its options. */
  options?: Record<string, object>;
  load(): Promise<{ driver: Driver<Options> }>;
}

export interface Driver<Options extends CliOptions = CliOptions> {
  /** For a CLI with an OS sandbox of its own. Resolves with what keeps that from working alone here, if anything does. */
  probeOwnSandbox?(context: PluginContext<Options>, command: string): Promise<Obstacle | undefined>;
  /** Whether the user's `args` switch the CLI's own checks off. */
  liftsChecks?(args: string[]): boolean;
  /** Set when the CLI cannot be held to edits alone: it then runs `unconfined`, or is `refused`. */
  withoutSandbox?: 'unconfined' | 'refused';
  /** Set when the events give the version, which saves a call. */
  reportsVersion?: boolean;
  /** Set when its reader gives the event `finished`. A run without one then fails. */
  saysFinished?: boolean;
  /** The usage figures that it gives for the whole session, not for the run. */
  sessionTotals?: (keyof Usage)[];
  /** Appends the arguments, variables and limits, and sets the reader. */
  complete(launch: Launch, run: CliRun<Options>): Launch | Promise<Launch>;
}

export interface CliRun<Options extends CliOptions = CliOptions> extends LaunchRequest {
  context: PluginContext<Options>;
  /** What the CLI will see: the task's environment with the user's `env` over it. */
  env: Environment;
  confinement: Confinement;
  /** What every command of the task is granted. Undefined where the sandbox plugin is off. */
  rules: SandboxRules | undefined;
  /** The user's `args` switch the CLI's own checks off. */
  lifted: boolean;
  /** In an `edits-only` run, the exact command lines that the user lets the agent run all the same. */
  allowedCommands: string[];
  /** An empty private folder that is deleted after the run. The CLI can read it. */
  scratch: string;
}
