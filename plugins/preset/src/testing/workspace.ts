import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';

export type Files = Record<string, string | Uint8Array>;

export interface WorkspaceOptions {
  /** The product repos. None gives a single-repo project. */
  products?: string[];
  /** Files for each repo's first commit, by repo name, beside a README.md. */
  files?: Record<string, Files>;
  /** Merged over a config that lists the products, and committed as `repoyoke.config.json`. False writes none. */
  config?: Record<string, unknown> | false;
  /** The start of the temporary folder's name, or of its whole path. */
  prefix?: string;
}

/** Throwaway git repos side by side, with a private home and none of this machine's git config. */
export interface Workspace {
  root: string;
  /** The project's checkout. */
  project: string;
  /** The default worktree base. */
  base: string;
  home: string;
  /** With these variables tasks are confined where a sandbox works, and run without one elsewhere. */
  env: Record<string, string>;
  /** A path in the user's checkout of a repo. */
  repo(name: string, ...path: string[]): string;
  /** A path in a task's worktree of a repo. */
  worktree(task: string, name: string, ...path: string[]): string;
  /** Runs git in a repo given by name or by absolute path, and returns its trimmed output. */
  git(repo: string, ...args: string[]): string;
  /** Writes files and commits just those. Returns the commit. */
  commit(repo: string, files: Files, message?: string): string;
  /** Replaces the config, merged over the list of products as at the start, and commits it. */
  configure(config: Record<string, unknown>): void;
  dispose(): void;
}

const GIT_CONFIG = '[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n';

/** A file that starts with `#!` is made executable. */
export function writeFiles(folder: string, files: Files): void {
  for (const [name, content] of Object.entries(files)) {
    const file = join(folder, name);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
    if (typeof content === 'string' && content.startsWith('#!')) chmodSync(file, 0o755);
  }
}

export function createWorkspace(options: WorkspaceOptions = {}): Workspace {
  const { products = ['app1', 'app2'], files = {}, config = {}, prefix = 'repoyoke-' } = options;
  const root = realpathSync(mkdtempSync(resolve(tmpdir(), prefix)));
  const home = join(root, 'home');
  const base = join(root, 'project.worktrees');
  const env = {
    HOME: home,
    PATH: process.env.PATH ?? '',
    LANG: 'C.UTF-8',
    GIT_CONFIG_NOSYSTEM: '1',
    REPOYOKE_SANDBOX: 'optional',
  };
  const folderOf = (repo: string): string => (repo.startsWith('/') ? repo : join(root, repo));
  const configFile = (settings: Record<string, unknown>): Files => {
    const repos = products.map((name) => ({ name, path: `../${name}` }));
    return { 'repoyoke.config.json': JSON.stringify({ ...(repos.length > 0 && { repos }), ...settings }, null, 2) };
  };

  const workspace: Workspace = {
    root,
    project: folderOf('project'),
    base,
    home,
    env,
    repo: (name, ...path) => join(root, name, ...path),
    worktree: (task, name, ...path) => join(base, task, products.length > 0 ? name : '', ...path),
    git: (repo, ...args) =>
      execFileSync('git', args, {
        cwd: folderOf(repo),
        env,
        encoding: 'utf8',
        stdio: 'pipe',
        maxBuffer: Infinity,
      }).trim(),
    commit(repo, content, message = 'Change files') {
      writeFiles(folderOf(repo), content);
      workspace.git(repo, '--literal-pathspecs', 'add', '--force', '--', ...Object.keys(content));
      workspace.git(repo, 'commit', '--quiet', '--allow-empty', '--message', message);
      return workspace.git(repo, 'rev-parse', 'HEAD');
    },
    configure: (settings) => void workspace.commit('project', configFile(settings), 'Configure repoyoke'),
    dispose: () => rmSync(root, { recursive: true, force: true, maxRetries: 10 }),
  };

  writeFiles(home, { '.gitconfig': GIT_CONFIG });
  for (const name of ['project', ...products]) {
    workspace.git(root, 'init', '--quiet', '--template=', name);
    const settings = name === 'project' && config ? configFile(config) : {};
    workspace.commit(name, { 'README.md': `# ${name}\n`, ...settings, ...files[name] }, 'Start');
  }
  return workspace;
}
