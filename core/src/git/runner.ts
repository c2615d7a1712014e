import type { Environment } from '../contract/agent.ts';
import type { Git, GitOptions, GitResult } from '../contract/git.ts';
import { RepoyokeError } from '../errors.ts';
import { absoluteSearchPaths, withGitSettings } from '../process/environment.ts';
import { hideUrlCredentials } from '../support/redact.ts';
import { rememberedConfig } from './config-cache.ts';
import { gitFolderOf } from './git-folders.ts';
import { LIST_CONFIG, OWN_SETTINGS_FOLLOW, readGitConfig, withoutHooks, type Settings } from './settings.ts';

export interface GitBinding {
  cwd: string;
  /** Already free of git's repository variables. */
  env: Environment;
  /** Throws to refuse a call. */
  beforeEach?(): void;
  afterEach?(args: string[]): unknown;
  /** Variables that say where the repository is. */
  place?(): Environment;
  /** Settings and variables for every call, worked out when first needed. They must hold `withoutHooks`. */
  overrides?(): Promise<GitOptions>;
  debug(text: string): void;
}

/** Nothing that a repository configures runs by itself, and no cache stands between git and the disk. */
const SAFE_SETTINGS: Settings = {
  'core.fsmonitor': 'false',
  'core.ignoreStat': 'false',
  'gc.auto': '0',
  'maintenance.auto': 'false',
  // Wait for another git's lock on refs rather than fail.
  'core.filesRefLockTimeout': '5000',
  'core.packedRefsTimeout': '10000',
  'reftable.lockTimeout': '10000',
};

/** Git 2.55 can switch off an event, which also stops a hook that is configured after the config was read. */
const HOOK_EVENTS = ['reference-transaction', 'post-index-change', 'post-checkout', 'post-merge'];
const NO_HOOKS: Settings = {
  'core.hooksPath': '/dev/null',
  ...Object.fromEntries(HOOK_EVENTS.map((event) => [`hook.${event}.enabled`, 'false'])),
};

/** The commands that write a ref or an index, and so can start a hook. */
const FIRES_HOOKS =
  /^(add|am|apply|branch|checkout(-index)?|cherry-pick|clone|commit|fetch|merge|mv|pull|push|(read|write)-tree|rebase|reset|restore|revert|rm|stash|submodule|switch|tag|update-(index|ref)|worktree add)( |$)/;

const SAFE_ENV = {
  GIT_NO_REPLACE_OBJECTS: '1',
  GIT_LITERAL_PATHSPECS: '1',
  GIT_OPTIONAL_LOCKS: '0',
  GIT_GLOB_PATHSPECS: undefined,
  GIT_ICASE_PATHSPECS: undefined,
};

const NOTHING = Buffer.alloc(0);

/** The one git runner. */
export function createGit(binding: GitBinding): Git {
  async function overridesFor(args: string[]): Promise<GitOptions> {
    if (binding.overrides) return binding.overrides();
    return FIRES_HOOKS.test(args.join(' ')) ? { config: withoutHooks(await readGitConfig(git)) } : {};
  }

  async function attempt(args: string[], options: GitOptions = {}): Promise<GitResult> {
    binding.beforeEach?.();
    if (args !== LIST_CONFIG) return run(args, options);
    return rememberedConfig(binding.place?.().GIT_DIR ?? gitFolderOf(binding.cwd), binding.env, () =>
      run(args, options),
    );
  }

  async function run(args: string[], options: GitOptions): Promise<GitResult> {
    const overrides = await overridesFor(args);
    // A caller that names a hooks folder, as for a push, wants the user's hooks of both kinds.
    const wantsHooks = options.config?.['core.hooksPath'] !== undefined;
    const standing = Object.entries({ ...SAFE_SETTINGS, ...NO_HOOKS, ...overrides.config });
    const kept = standing.filter(([key]) => !(wantsHooks && key.startsWith('hook.')));
    const settings = { ...Object.fromEntries(kept), ...options.config };
    const env = {
      ...binding.env,
      ...absoluteSearchPaths(binding.env),
      ...SAFE_ENV,
      ...binding.place?.(),
      ...overrides.env,
      ...withGitSettings(binding.env, { [OWN_SETTINGS_FOLLOW]: 'true', ...settings }),
      ...options.env,
    };
    const started = performance.now();
    const result = await (options.uninterruptible ? spawnGitApart : spawnGit)(binding.cwd, args, env, options.input);
    binding.afterEach?.(args);
    const took = Math.round(performance.now() - started);
    binding.debug(hideUrlCredentials(`git ${args.join(' ')} (${binding.cwd}, ${took} ms)`));
    return result;
  }

  async function bytes(args: string[], options?: GitOptions): Promise<Buffer> {
    const result = await attempt(args, options);
    if (result.exitCode !== 0) throw gitFailure(args, binding.cwd, result);
    return result.stdout;
  }

  const git: Git = {
    attempt,
    bytes,
    text: async (args, options) => (await bytes(args, options)).toString().replace(/\n$/, ''),
    fields: async (args, options) => (await bytes(args, options)).toString('latin1').split('\0').slice(0, -1),
  };
  return git;
}

export function gitFailure(args: string[], folder: string, { exitCode, stderr }: GitResult): RepoyokeError {
  const outcome = exitCode === -1 ? 'was killed' : `failed with exit code ${exitCode}`;
  const message = `git ${args[0]} ${outcome} in ${folder}\n${stderr}`.trim();
  return new RepoyokeError('unexpected', hideUrlCredentials(message), { reason: 'git' });
}

/** In a process group of its own, for which simple-git has no option. */
async function spawnGitApart(
  cwd: string,
  args: string[],
  env: Environment,
  input: GitOptions['input'],
): Promise<GitResult> {
  const { execa } = await import('execa');
  const apart = { detached: true, cleanup: false, reject: false, extendEnv: false, stripFinalNewline: false };
  const result = await execa('git', args, { ...apart, cwd, env, input: input ?? '', encoding: 'buffer' });
  const [stdout, stderr] = [result.stdout, result.stderr].map((bytes) => Buffer.from(bytes ?? NOTHING));
  return { exitCode: result.exitCode ?? -1, stdout: stdout!, stderr: stderr!.toString() };
}

async function spawnGit(cwd: string, args: string[], env: Environment, input: GitOptions['input']): Promise<GitResult> {
  const { simpleGit } = await import('simple-git');
  const defined = Object.fromEntries(Object.entries(env).filter(([, value]) => value !== undefined));
  let result: GitResult | undefined;
  await simpleGit({
    baseDir: cwd,
    // simple-git would drop the user's own identity, config and SSH variables, and refuse the safe settings.
    allowEnvironment: Object.keys(defined),
    allowConfig: ['*'],
    unsafe: { allowUnsafeConfigPaths: true, allowUnsafeConfigEnvCount: true },
    completion: { onClose: true, onExit: false },
    // A buffer, even an empty one, closes stdin; an empty string would leave git waiting.
    input: () => Buffer.from(input ?? NOTHING),
    // Left alone, simple-git calls a silent failure a success. The exit code decides here.
    errors(_error, { exitCode, stdOut, stdErr }) {
      result = { exitCode: exitCode ?? -1, stdout: Buffer.concat(stdOut), stderr: Buffer.concat(stdErr).toString() };
      // It would otherwise decode a second copy of the output.
      stdOut.length = 0;
      return undefined;
    },
  })
    .env(defined)
    // simple-git sleeps 50 ms after a command that printed nothing, unless it has seen a chunk.
    .outputHandler((_command, stdout) => queueMicrotask(() => stdout?.emit('data', NOTHING)))
    .raw(args);
  if (result?.stderr.includes('spawn git ENOENT')) {
    throw new RepoyokeError('usage', 'git is not on PATH.', { hints: ['Install git 2.38 or later.'] });
  }
  return result!;
}
