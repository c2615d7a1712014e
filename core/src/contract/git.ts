/**
 * A path as git and the disk hold it, one character per byte. File names need not be valid UTF-8, so everything that
 * opens a file or talks to git uses this form. `displayPath` and `diskPath` convert it.
 */
export type RawPath = string;

export interface GitOptions {
  input?: Uint8Array | string;
  env?: Record<string, string>;
  /** Settings for this call alone, as `git -c` takes them. */
  config?: Record<string, string>;
  /** Git goes on to its end through Ctrl-C, and if repoyoke is killed. It has no terminal to ask at. */
  uninterruptible?: boolean;
}

export interface GitResult {
  exitCode: number;
  stdout: Buffer;
  stderr: string;
}

/** Git bound to one repository, with hooks, fsmonitor and replace refs off and pathspecs literal. */
export interface Git {
  /** Resolves whatever the exit code is. The other methods reject unless it is 0. */
  attempt(args: string[], options?: GitOptions): Promise<GitResult>;
  bytes(args: string[], options?: GitOptions): Promise<Buffer>;
  /** Output as UTF-8, without the last newline. */
  text(args: string[], options?: GitOptions): Promise<string>;
  /** Output of a `-z` command, split at NUL, one character per byte. */
  fields(args: string[], options?: GitOptions): Promise<RawPath[]>;
}

export interface GitConfigEntry {
  scope: string;
  /** Section and name are lower case; a subsection keeps its case. */
  key: string;
  value: string;
}

export interface TreeEntry {
  /** `100644`, `100755`, `120000` (symlink) or `160000` (submodule). */
  mode: string;
  id: string;
}

/** One path that differs between two trees. Renames are a deletion and an addition. */
export interface TreeChange {
  rawPath: RawPath;
  before: TreeEntry | null;
  after: TreeEntry | null;
}

export interface CountedChange extends TreeChange {
  /** Lines; null for a binary or very large file. */
  added: number | null;
  removed: number | null;
  /** For an added file that git takes for a deleted one: its old path, and the lines that differ from that. */
  renamed?: Rename;
}

export interface Rename {
  from: string;
  added: number | null;
  removed: number | null;
}

/** The files, symlinks and submodules of a commit or an index. Only `paths` costs time for each of them. */
export interface Listing {
  get(path: RawPath): TreeEntry | undefined;
  has(path: RawPath): boolean;
  hasBelow(folder: RawPath): boolean;
  paths(): Iterable<RawPath>;
  withMode(mode: string): RawPath[];
  endingIn(text: RawPath): RawPath[];
  /** Parents come before their children. */
  folders(): readonly RawPath[];
}

/** What is on disk in a worktree, whatever the ignore rules say. Taking it reads no file's content. */
export interface Inventory {
  tracked: Listing;
  /** Files and symlinks that are not tracked, ignored ones and those in submodule folders included. */
  untracked: RawPath[];
  /** Every `.git` file or folder but the worktree's own, in any letter case, such as `vendor/lib/.git`. They are not entered. */
  nestedGit: RawPath[];
  /** Dependency, cache and build folders that hold nothing tracked. They are not entered. */
  disposable: RawPath[];
}

export interface Head {
  /** The full name of the checked-out branch; null when detached. */
  ref: string | null;
  /** Null when that branch has no commit. */
  commit: string | null;
}
