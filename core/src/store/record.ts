import type { AgentRun } from '../contract/agent.ts';
import type { CommandSpec, Integration, SetupConfig } from '../contract/config.ts';
import type { StartRequest } from '../contract/project.ts';
import type { CommandRun, Decision, ErrorReport, Note, Step, ValidationRun } from '../contract/report.ts';
import type { Allowed, Finding, Link } from '../contract/task.ts';
import type { Trust } from '../git/settings.ts';
import type { ProcessTrace } from '../process/stop.ts';

// What is stored in `task.json`. Every later release must be able to read it: see docs/recovery.md.

/** Branches under it are repoyoke's own. */
export const BRANCH_PREFIX = 'exec/';

export interface Landed {
  /** What the branch was moved to, and from. */
  commit: string;
  onto: string;
  /** The task's commit that it delivered. */
  tip: string;
  /** For a repo that had landed before: the tree that it delivered then. */
  since?: string;
}

export interface Seen {
  tree: string;
  /** The file system's time just before any file was read. */
  at: number;
  /** The dependency and build folders at the top of the worktree that hold nothing of the tree. */
  ignored: string[];
}

/** What a repo has delivered. Only `task/lifecycle.ts` writes these. */
export interface Deliveries {
  landed: Landed | null;
  /** The landings before `landed`, oldest first. */
  landed_before: Landed[];
}

export interface RepoRecord extends Readonly<Deliveries> {
  name: string;
  path: string;
  source: string;
  bare: boolean;
  common_dir: string;
  /** Null until git has registered the worktree. */
  git_dir: string | null;
  /** `planned` is written before anything is made, so that a crash leaves a record of what may exist. */
  stage: 'planned' | 'created' | 'ready';
  branch: string;
  /** False for a branch that the user had already, which is never deleted. */
  made_branch: boolean;
  /** The commit that `--from` named. Without it, the branch starts at the base. */
  from?: string;
  /** The fetched branch that stands in for the integration branch, where nothing lands on the local one. */
  upstream?: { remote: string; branch: string; ref: string };
  integration_branch: string;
  integration: Integration;
  /** Used when the config no longer has this repo. */
  setup: SetupConfig;
  validate: CommandSpec[];
  base: string;
  /** The HEAD, with any merge heads, that `base` was worked out for. */
  base_for: string;
  /** The base that the worktree's dependencies were installed for. */
  set_up_for: string;
  /** `core.fileMode` and `core.symlinks` as they were at the start. */
  pinned_settings: Record<string, string>;
  /** The git settings that name programs, as of the last passed check. */
  trust: Trust;
  tree: string | null;
  /** The latest snapshot that a command took. */
  seen?: Seen;
  /** `sync` has committed work that the commit hooks have not passed. */
  hooks_owed: boolean;
  /** Its files before a failure first went back to the agent unattended. */
  round_start: string | null;
  /** In an undo, each changed file as it was before the landing. No guard objects to exactly that. */
  put_back: string[];
  /** In format 1 only: the tree that commit hooks were given in the worktree, and may have stashed. */
  before_hooks?: string;
  /** The message that its hooks passed, kept while another repo's hooks ask for a new one. */
  accepted_message?: string;
  /** What the repo's commit hooks made of the task's message, for a squash to use. */
  reworded?: { from: string; to: string };
  /** What is reported once the base has taken the task's own landing in, and no difference from it is left. */
  absorbed?: { base: string; tree: string };
}

/** Where a task stands. Only `task/lifecycle.ts` writes these. */
export interface Lifecycle {
  /** Null once the worktrees are gone. */
  step: Step | null;
  /** A command is at work, or died. */
  busy: boolean;
  released: boolean;
  /** What stopped the task, until a step gets past it. */
  setback: ErrorReport | null;
  error: ErrorReport | null;
  /** A landing has begun to move branches and has not finished. */
  landing: boolean;
  /** Removal has begun. For a discard, this is the name of its rescue. */
  removing: string | boolean;
}

export interface TaskRecord extends Readonly<Lifecycle> {
  id: string;
  created_at: string;
  updated_at: string;
  config_file: string | null;
  /** The `--plugin` flags that it was started with, so that a later command has the same guards. */
  plugin_flags: string[];
  /** Guards that a library caller gave as objects. They cannot be loaded again, and must not drop out unnoticed. */
  object_guards: string[];
  /** The products that were asked for; null for all. */
  products: string[] | null;
  start: StartRequest;
  /** By `run`, and not by a `prepare` whose worktrees a `run` is to use. */
  made_by_run: boolean;
  /** Without products, the task's folder is the only worktree. */
  flat: boolean;
  records_folder: string | false;
  port: number | null;
  /** In landing order. Empty until the repos have been inspected. */
  repos: RepoRecord[];

  /** What is running, so that another process can stop it. */
  processes: ProcessTrace[];
  /** Outside the base, and to be deleted when the command ends. */
  temp_folders: string[];
  /** Something has run since the guards' baseline, and has not yet passed the `state` phase. */
  unchecked_run: boolean;

  provider: string | null;
  model: string | null;
  timeout_ms: number | null;
  message: string | null;
  repo_messages: Record<string, string>;
  title: string | null;
  stop_after_commit: boolean;
  plan_committed: boolean;
  /** `<blob> <path>` of each plan and result written to the project. They never count as work. */
  own_blobs: string[];

  targets: { path: string; covered: boolean }[];
  /** The guards' open findings. */
  findings: Finding[];
  /** The open findings of core's own checks, such as an untouched target. */
  objections: Finding[];
  notes: Note[];
  decisions: Decision[];
  allowed: Allowed;
  guards: { on: string[]; off: string[] };
  setup: CommandRun[];
  setup_changes: string[];
  validations: ValidationRun[];
  /** One entry for each time that a validation failed, which names its command and trees. */
  failed_validations: string[];
  links: Link[];
  releases: Link[];
  /** The trees and commands that the validations last passed on. */
  validated: string | null;
  /** The other tasks whose work those trees held. */
  validated_with: string[];
  /** For an undo whose worktrees have yet to get their changes: the task that it takes back. */
  to_undo: string | null;
  agent_runs: AgentRun[];
  /** The latest session, written as soon as the agent names it so that a crash does not lose it. */
  session: { provider: string; id: string } | null;
  warnings: string[];
  files: Record<string, string>;
}

type Identity = Pick<TaskRecord, 'id' | 'config_file' | 'products' | 'made_by_run' | 'flat' | 'records_folder'>;

const REPO_DEFAULTS = {
  landed: null,
  landed_before: [],
  hooks_owed: false,
  made_branch: true,
  round_start: null,
  put_back: [],
} satisfies Partial<RepoRecord>;

export type RepoFacts = Omit<RepoRecord, keyof typeof REPO_DEFAULTS> & Partial<RepoRecord>;

export function withRepoDefaults(given: RepoFacts): RepoRecord {
  return { ...structuredClone(REPO_DEFAULTS), ...given };
}

/** A whole record, from the start of a new task or from what an earlier release stored. */
export function withDefaults(given: Identity & Partial<TaskRecord>): TaskRecord {
  const repos = given.repos?.map((repo) =>
    withRepoDefaults({ ...repo, branch: repo.branch ?? BRANCH_PREFIX + given.id }),
  );
  return { ...defaults(), ...given, repos: repos ?? [] };
}

/** Whether a task made this branch and kept it, and nobody has moved it since. */
export function leftBranchAt(
  record: TaskRecord | undefined,
  commonDir: string,
  branch: string,
  commit: string,
): boolean {
  const repo = record?.repos.find((known) => known.common_dir === commonDir && known.branch === branch);
  return repo?.made_branch === true && repo.integration === 'branch' && repo.landed?.commit === commit;
}

function defaults(): Omit<TaskRecord, keyof Identity> {
  const now = new Date().toISOString();
  return {
    created_at: now,
    updated_at: now,
    start: {},
    plugin_flags: [],
    object_guards: [],
    port: null,
    repos: [],
    step: 'prepare',
    busy: false,
    released: false,
    setback: null,
    error: null,
    landing: false,
    removing: false,
    processes: [],
    temp_folders: [],
    unchecked_run: false,
    provider: null,
    model: null,
    timeout_ms: null,
    message: null,
    repo_messages: {},
    title: null,
    stop_after_commit: false,
    plan_committed: false,
    own_blobs: [],
    targets: [],
    findings: [],
    objections: [],
    notes: [],
    decisions: [],
    allowed: { paths: [], dependencies: false },
    guards: { on: [], off: [] },
    setup: [],
    setup_changes: [],
    validations: [],
    failed_validations: [],
    links: [],
    releases: [],
    validated: null,
    validated_with: [],
    to_undo: null,
    agent_runs: [],
    session: null,
    warnings: [],
    files: {},
  };
}
