import type { Site, Task, TaskRepo } from './task.ts';

export type Environment = Record<string, string | undefined>;

export interface Command {
  command: string;
  args: string[];
  /** Added to the task's environment. `undefined` removes a variable. */
  env: Environment;
  /** The OS keeps this command's writes inside the task, or it has no shell and its edits are held there. */
  confined: boolean;
  /** It has a network of its own, so its ports are in no other command's way. */
  isolated?: boolean;
  /** In the answer to a `probe`: what a command is granted, also where the rules cannot be enforced. */
  rules?: SandboxRules;
  /** Is given each line of the command's output, in which a refusal may show. */
  hear?(line: string): void;
  /** Called once the command has ended. Resolves with hints on what was refused to it, which are shown if it failed. */
  close?(): Promise<string[]>;
}

/** What every command of a task may do. A CLI's own sandbox is set to the same. */
export interface SandboxRules {
  readable: string[];
  writable: string[];
  hosts: string[];
  /** This machine's ports that may be reached. */
  ports: number[];
  /** The variables that a command does not get. */
  withheld: string[];
}

/** What one command needs beyond what every command of a task gets. */
export interface Access {
  /** Folders and files outside the task that it must be able to write: its own state. */
  stateFolders: string[];
  /** Folders and files outside the task that it must be able to read. */
  readable?: string[];
  /** The hosts that it must reach. An agent that names none may reach public ones. */
  hosts?: string[];
  /** The secret variables that it logs in with. */
  login?: string[];
  /** It fetches packages and runs none of their scripts, so it may see the registries' credentials. */
  fetchesPackages?: boolean;
}

export interface Usage {
  input_tokens?: number;
  output_tokens?: number;
  cost_usd?: number;
  premium_requests?: number;
}

export type AgentFailure = 'missing' | 'login' | 'rate-limit' | 'timeout' | 'interrupted' | 'unfinished' | 'crash';

/** What a provider learns from its CLI's output. For `message`, `session` and `version` the last one counts. */
export type AgentEvent =
  | { type: 'progress'; text: string }
  | { type: 'message'; text: string }
  | { type: 'session'; id: string }
  | { type: 'version'; version: string }
  /** Added to the usage so far. */
  | ({ type: 'usage' } & Usage)
  | { type: 'refused'; text: string }
  /** The agent says that its work is complete. */
  | { type: 'finished' }
  /** The run failed, whatever the exit code. `resetsAt` is when a rate limit ends, as ISO text, if the CLI names it. */
  | { type: 'failure'; kind: AgentFailure; text: string; hint?: string; resetsAt?: string };

/** How to start the agent. It arrives holding the user's `command`, `args` and `env`; a provider appends to them. */
export interface Launch extends Command, Access {
  /** Sent on stdin. Empty in an interactive run. */
  prompt: string;

  /** What the agent may do, and where that falls short, a sentence each. Both go into the evidence. */
  grants: string[];
  limits: string[];
  /** Reads one line of output. A throw skips the line. Without it, lines are shown and the last ones kept. */
  readLine?(line: string, stream: 'stdout' | 'stderr'): AgentEvent[] | undefined;
  /** Runs after the agent has ended, for facts that its output does not hold. Null: it did not exit by itself. */
  finish?(exitCode: number | null): Promise<AgentEvent[]>;
}

export interface LaunchRequest {
  /** The name of the chosen provider. Every other provider returns the launch as it is. */
  provider: string;
  model: string | undefined;
  task: Task;
  /** The agent's working directory: the project's worktree. */
  root: TaskRepo;
  /** The products' worktrees. */
  extraRoots: TaskRepo[];
  interactive: boolean;
  /** This provider's earlier session in this task, to be continued. */
  sessionId: string | undefined;
  /** Whether `confineCommand` will confine a launch that does not confine itself. */
  sandboxAvailable(): Promise<boolean>;
  /** Undefined where no plugin sets any. */
  sandboxRules(): Promise<SandboxRules | undefined>;
}

/** Why code that repoyoke does not control is run. A `hook` is one of git's. */
export type Purpose = 'agent' | 'validation' | 'hook' | 'setup';

export interface ConfineRequest extends Access {
  /** `probe` asks only whether a command would be confined; nothing is run. */
  purpose: Purpose | 'probe';
  task: Task;
  /** Where it runs, and may write: the task's worktrees, or a clean room's checkouts. */
  site: Site;
  cwd: string;
  /** The site holds the base's own code and lockfiles, and nothing that an agent wrote. */
  baseCode: boolean;
  interactive: boolean;
}

export interface AgentRun {
  provider: string;
  model: string | null;
  version: string | null;
  interactive: boolean;
  confined: boolean;
  grants: string[];
  limits: string[];
  started_at: string;
  duration_ms: number;
  exit_code: number | null;
  failure: { kind: AgentFailure; message: string } | null;
  session_id: string | null;
  final_message: string;
  usage: Usage;
  refused: string[];
  /** The private file that holds all its output. */
  log: string;
}

/** The options that every provider takes. Core applies them; `model` arrives in the request. */
export interface ProviderOptions {
  command?: string;
  args?: string[];
  env?: Record<string, string>;
  model?: string;
}
