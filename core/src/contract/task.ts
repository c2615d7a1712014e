import type { Environment } from './agent.ts';
import type { CommandSpec, Integration, SetupConfig } from './config.ts';
import type { Git, GitConfigEntry, Head, Inventory, Listing, RawPath } from './git.ts';

/** One repo of a task, as plugins see it. */
export interface TaskRepo {
  /** `project` for the project repo. */
  readonly name: string;
  readonly isProject: boolean;
  /** The real path of the worktree. */
  readonly path: string;
  /** The user's checkout, or the bare repository. */
  readonly source: string;
  readonly bare: boolean;
  /** The git folder that all worktrees of the repo share. */
  readonly commonDir: string;
  /** This worktree's own git folder. */
  readonly gitDir: string;
  /** The task's own branch: `exec/<task>` by default. */
  readonly branch: string;
  /** False for a branch that the user had before the task, which is never deleted. */
  readonly madeBranch: boolean;
  readonly integrationBranch: string;
  readonly integration: Integration;
  /** The commit of the integration branch that the task last took in. */
  readonly base: string;
  readonly setup: SetupConfig;
  readonly validate: CommandSpec[];
  /** Where the commands in `setup` and `validate` run, from the repo's top: the config's subfolder, or else empty. */
  readonly folder: string;
  /** Git in the worktree. Filters and merge drivers added since the last passed check do not run. */
  readonly git: Git;
  /** Git in the user's checkout, as safe as `git`. It takes no optional lock there. */
  readonly sourceGit: Git;
  /** `app1:src/a.ts` for a product, the bare text for the project. */
  label(text: string): string;
  /** Whether the `.git` pointer is the plain file that git wrote, and git's record points back at the worktree. */
  isLinked(): boolean;
  /** A merge, rebase, cherry-pick, revert, `am` or bisect that is under way in the worktree. */
  operation(): string | undefined;
  head(): Promise<Head>;
  // The next two are read once and shared, until something runs that could change them.
  /** The config of every scope as git sees it in the worktree, with includes followed. */
  gitConfig(): Promise<GitConfigEntry[]>;
  inventory(): Promise<Inventory>;
}

/** The files of one repo: a task's worktree, or a checkout in a clean room. */
export interface Checkout {
  readonly name: string;
  readonly path: string;
  /** Safe git on these files. It never reads the config of a room's checkout. */
  readonly git: Git;
  /** What git tracks there. */
  files(): Promise<Listing>;
}

/** A checkout of each repo of a task, side by side. */
export interface Site {
  readonly isRoom: boolean;
  /** Holds every checkout, and the links that make relative paths between them work. */
  readonly folder: string;
  /** In the order of the task's repos. */
  readonly checkouts: readonly Checkout[];
  /** The paths of those links. */
  readonly links: readonly string[];
}

/** A JSON value kept for one task and plugin, outside every granted root and replaced atomically. */
export interface Storage<Value> {
  read(): Value | undefined;
  write(value: Value): void;
}

/** A value that must not be shown or landed. */
export interface Secret {
  /** Where it was found, such as a variable's name. */
  name: string;
  value: string;
}

/** What a person has let one task change, beyond what the config allows. */
export interface Allowed {
  /** Globs from the top of a repo, each limited to one repo if it starts with `<repo>:`. */
  paths: string[];
  dependencies: boolean;
}

/** A task as plugins see it. It is frozen, and its values are always the current ones. */
export interface Task {
  readonly id: string;
  /** `<worktree_base>/<task>`. Without products it is the only worktree. */
  readonly folder: string;
  /** The task's private folder under `<worktree_base>/.repoyoke`. */
  readonly stateFolder: string;
  /** In landing order: products as declared, then the project. */
  readonly repos: readonly TaskRepo[];
  readonly project: TaskRepo;
  /** The worktrees. */
  readonly site: Site;
  /** Where the plan and the result are committed, from the top of the project repo. */
  readonly recordsFolder: string | null;
  readonly prompt: string | null;
  readonly allowed: Readonly<Allowed>;
  /** The environment of the agent, set-up and validations. */
  readonly env: Environment;
  /** `name` is the plugin's name, with any suffix that it likes. */
  storage<Value>(name: string): Storage<Value>;
  /** A private folder outside the base, which a sandbox can grant. It goes when this command ends, or else with the next. */
  makeTempFolder(): string;
  /** Shows a warning and keeps it for the evidence. Repeats are dropped. */
  warn(message: string): void;
  /** Those of the environment, of a provider's `env`, and of the files given to `keepSecret`. */
  secrets(): Secret[];
  /** The secrets in these files count from now on. Give absolute paths, in places that the task cannot write. */
  keepSecret(files: string[]): void;
  /** Hides those and the config's, credentials in URLs, well-known tokens, and values under secret-sounding names. */
  redact(text: string): string;
  /** `redact`, and replaces this machine's paths, for text that is committed or sent. */
  portable(text: string): string;
}

/** A guard's objection. Give `rawPath` for a file, or `subject` (such as `HEAD` or `config`) for anything else. */
export interface FindingInput {
  rawPath?: RawPath;
  /** A file's path may stand here too. */
  subject?: string;
  message: string;
  /** For the guard's own `revertFinding` tap, which gets it back. */
  reason?: string;
  /**
   * Names the exact content objected to: `accept` holds only while it stays the same. For a changed file it defaults
   * to the file's mode and blob, otherwise to the message.
   */
  fingerprint?: string;
  /** A patch for the hand-off, when the snapshot does not show the change, as for an ignored file. */
  diff?: string;
  /** Changed files that are accepted or reverted with this one, as a lockfile is with its manifest. */
  settledWith?: RawPath[];
}

export interface Finding {
  /** `app1:package.json`, `app1:HEAD`; the project's have no prefix. */
  id: string;
  guard: string;
  message: string;
  reason?: string;
  repo: string;
  /** `file` for a path, `state` for anything else, `crash` when the guard itself failed. */
  kind: 'file' | 'state' | 'crash';
  rawPath?: RawPath;
  fingerprint: string;
  diff?: string;
  settledWith?: RawPath[];
  /** It was raised on the tree that landing would produce, not on the worktree. */
  merged?: boolean;
}

/** One repo of a task provides a package that another depends on. */
export interface Link {
  consumer: string;
  library: string;
  package: string;
  /** The consumer names the library's folder, so it always gets the task's copy. */
  byPath: boolean;
  /** Only the task's copy meets the range that the consumer asks for. */
  unreleased?: boolean;
}
