import type { AgentRun } from './agent.ts';
import type { Integration } from './config.ts';
import type { Rename } from './git.ts';
import type { Allowed, Finding, Link } from './task.ts';

export type Step = 'prepare' | 'agent' | 'check' | 'commit' | 'merge' | 'remove';
export type State = 'ready' | 'running' | 'blocked' | 'failed' | 'conflict' | 'partial' | 'released' | 'done';

export type ErrorKind = 'unexpected' | 'usage' | 'config' | 'blocked' | 'agent' | 'command' | 'conflict' | 'refused';

export interface ErrorReport {
  kind: ErrorKind;
  /** A finer cause, such as `rate-limit` or `validation`. */
  reason?: string;
  message: string;
  hints: string[];
}

export interface RepoReport {
  name: string;
  path: string;
  source: string;
  branch: string;
  integration_branch: string;
  integration: Integration;
  base: string;
  /** The tree that the last check read; `changes` is its difference from `base`. */
  tree: string | null;
  /** The commit that delivered the work: on the integration branch, or the tip of a kept branch. */
  landed: string | null;
  /** Where that branch stood just before. */
  landed_onto: string | null;
  /** If the repo had landed before: the tree that it delivered then. */
  landed_since: string | null;
}

export interface Change {
  /** `<repo>:<path>`; the project's have no prefix. */
  path: string;
  repo: string;
  status: 'added' | 'modified' | 'deleted';
  added: number | null;
  removed: number | null;
  /** A rename is a deletion, and an addition that has this. */
  renamed?: Rename;
}

/** What a guard wants a reviewer to see, such as a deleted test. */
export interface Note {
  path: string;
  message: string;
}

/** A set-up step, validation or commit hook that ran. */
export interface CommandRun {
  repo: string;
  command: string;
  passed: boolean;
  exit_code: number | null;
  duration_ms: number;
  confined: boolean;
  /** The end of its output. `log` has all of it. */
  output: string;
  log: string;
  /** For one that failed: what its confinement refused to it, and how to grant that. */
  hints?: string[];
}

/** A validation in a clean room, or a step of that room's set-up that failed. */
export interface ValidationRun extends CommandRun {
  /** It ran with the task's libraries in place of the lockfile's. */
  linked?: boolean;
  /** For one that failed. */
  fails_on_base?: boolean;
  /** Why its failure does not stop the task. */
  excused?: 'accepted' | 'release' | 'base';
  /** How often it had failed on the same files before. */
  earlier_failures?: number;
}

export interface Decision {
  finding: string;
  guard: string;
  action: 'accept' | 'revert';
  fingerprint: string;
  by: string;
  at: string;
  reason: string | null;
}

/** Everything known about a task. The library returns it and `--json` prints it. */
export interface TaskReport {
  task: string;
  /** The first line of its commit message, or else of its prompt. */
  title: string | null;
  state: State;
  /** Why it has come to a halt, in a line. */
  why: string | null;
  /** The next step; null when there is none. */
  step: Step | null;
  created_at: string;
  updated_at: string;
  provider: string | null;
  /** The first of the task's ten ports. */
  port: number | null;
  /** The project first, then the products as declared. */
  repos: RepoReport[];
  changes: Change[];
  /** The findings that are still open. */
  findings: Finding[];
  notes: Note[];
  decisions: Decision[];
  allowed: Allowed;
  targets: { path: string; covered: boolean }[];
  /** The plugins that tap `checkProtected`, and the plugins that were switched off. */
  guards: { on: string[]; off: string[] };
  setup: CommandRun[];
  /** Files that set-up changed. They are not committed. */
  setup_changes: string[];
  validations: ValidationRun[];
  /** The tasks that were validated and landed together with this one. */
  validated_with: string[];
  /** Which repos depend on which, as of the last set-up or validation. */
  links: Link[];
  /** The links that work only once their library is published. */
  releases: Link[];
  /** Oldest first. */
  agent_runs: AgentRun[];
  /** False when any agent run was not confined; null before the first. */
  confined: boolean | null;
  warnings: string[];
  /** Files that plugins wrote about the task, such as `evidence` and `result`. */
  records: Record<string, string>;
  /** The command that takes the task further. */
  next: string | null;
  /** Why the last command on the task failed. */
  error: ErrorReport | null;
}

export type ProgressEvent =
  | { type: 'step-start'; task: string; step: string; repo?: string; command?: string }
  | { type: 'step-end'; task: string; step: string; repo?: string; command?: string; ok: boolean; ms: number }
  | { type: 'agent'; task: string; text: string }
  /** A batch or trial moved one of its tasks on. */
  | { type: 'task'; task: string; state: string }
  | { type: 'warning'; task?: string; text: string }
  /** Worth a quiet line, and nothing to act on now. */
  | { type: 'note'; task?: string; text: string }
  | { type: 'debug'; text: string };
