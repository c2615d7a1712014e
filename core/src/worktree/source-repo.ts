import { existsSync } from 'node:fs';
import { throwProblems } from '../config/validate.ts';
import type { RepoConfig } from '../contract/config.ts';
import type { Git, GitConfigEntry } from '../contract/git.ts';
import type { SourceRepo } from '../contract/hooks.ts';
import { RepoyokeError } from '../errors.ts';
import { commonFolderOf, gitFolderOf } from '../git/git-folders.ts';
import { branchRef, readHead, readRef, type Tip } from '../git/refs.ts';
import { isOn, readGitConfig, settingOf } from '../git/settings.ts';
import { findProgram } from '../process/exec.ts';
import type { Runtime } from '../runtime.ts';
import { mapConcurrently } from '../support/concurrency.ts';
import { realPath } from '../support/files.ts';
import { didYouMean } from '../support/text.ts';
import { followsUpstream, namesakeOnOrigin, type Upstream } from './upstream.ts';

export interface InspectedRepo extends SourceRepo {
  config: RepoConfig;
  tree: string;
  /** Of the integration branch. */
  upstream: Upstream | undefined;
  /** Every local branch, by full name. */
  branches: Map<string, Tip>;
}

/** Every declared repo, products first, as plugins see them. */
export async function sourceRepos(runtime: Runtime): Promise<SourceRepo[]> {
  const { config, store } = runtime;
  store.claim(config.project.source);
  return inspectRepos(runtime, [...config.repos, config.project]);
}

/** `inspectRepo` for several, with all that are missing named at once. `onto` gives other integration branches. */
export async function inspectRepos(
  runtime: Runtime,
  configs: RepoConfig[],
  onto: Record<string, string> = {},
): Promise<InspectedRepo[]> {
  refuseMissing(runtime, configs);
  return mapConcurrently(configs, (config) =>
    inspectRepo(runtime, { ...config, integration_branch: onto[config.name] ?? config.integration_branch }),
  );
}

function refuseMissing(runtime: Runtime, configs: RepoConfig[]): void {
  const missing = configs.filter(({ source }) => !gitFolderOf(source));
  throwProblems(
    missing.map(
      ({ name, source }) =>
        `${name}: ${source} ${existsSync(source) ? 'is not the top of a git repository' : 'does not exist'}.`,
    ),
    [
      ...(missing.some(({ url }) => url) ? ['repoyoke clone'] : []),
      `Clone it there, or mend its path in ${runtime.config.file}.`,
    ],
  );
}

/** Finds a user's repository and its integration branch. It changes nothing. */
export async function inspectRepo(runtime: Runtime, config: RepoConfig): Promise<InspectedRepo> {
  const { name, source } = config;
  refuseMissing(runtime, [config]);
  const gitDir = gitFolderOf(source)!;
  const git = runtime.git(source);
  const { branches, current, upstreams } = await readBranches(git);
  const ref = config.integration_branch ? branchRef(config.integration_branch) : current;
  const commonDir = realPath(commonFolderOf(gitDir));
  const upstream = ref ? (upstreams.get(ref) ?? namesakeOnOrigin(commonDir, ref)) : undefined;
  const standIn = followsUpstream(config) ? upstream : undefined;
  const tip = branches.get(ref ?? '') ?? (standIn && (await readRef(git, standIn.ref)));
  if (!ref || !tip) throw await noBranchToStartFrom(config, git, [...branches.keys()]);
  return {
    name,
    source,
    config,
    bare: gitDir === source,
    commonDir,
    upstream,
    integrationBranch: ref.slice(branchRef('').length),
    tip: tip.commit,
    tree: tip.tree,
    branches,
    git,
  };
}

/** Refuses what would only fail later, with work at stake. Returns the repo's git config. */
export async function checkWorkable(
  runtime: Runtime,
  { name, source, git, tip }: InspectedRepo,
): Promise<GitConfigEntry[]> {
  const config = await readGitConfig(git);
  const refuse = (problem: string, hint: string): never => {
    throw new RepoyokeError('refused', `${name}: ${problem} Nothing was changed.`, { hints: [hint] });
  };

  const shared = config.filter(({ scope }) => scope === 'local');
  if (isOn(config, 'extensions.worktreeconfig') && (settingOf(shared, 'core.worktree') || isOn(shared, 'core.bare'))) {
    refuse(
      'core.worktree or core.bare in the shared git config would apply to a new worktree too.',
      `Move the setting to config.worktree in ${source}, as "git help worktree" describes.`,
    );
  }

  const { env } = runtime;
  const hasIdentity = ['name', 'email'].every(
    (part) =>
      settingOf(config, `user.${part}`) ||
      ['AUTHOR', 'COMMITTER'].every((role) => env[`GIT_${role}_${part.toUpperCase()}`]),
  );
  if (!hasIdentity && (await git.attempt(['var', 'GIT_COMMITTER_IDENT'])).exitCode !== 0) {
    refuse(
      'git does not know who you are, so it could not commit.',
      'Set user.name and user.email with git config --global.',
    );
  }

  if (config.some(({ key }) => key.startsWith('filter.lfs.')) && !(await findProgram('git-lfs', env))) {
    const attributes = ['grep', '--quiet', '-F', 'filter=lfs', tip, '--', ':(glob)**/.gitattributes'];
    const usesLfs = (await git.attempt(attributes, { env: { GIT_LITERAL_PATHSPECS: '0' } })).exitCode === 0;
    if (usesLfs && (await git.attempt(['lfs', 'version'])).exitCode !== 0) {
      refuse('it keeps files in Git LFS, and git-lfs is not on PATH.', 'Install git-lfs.');
    }
  }
  return config;
}

interface Branches {
  branches: Map<string, Tip>;
  upstreams: Map<string, Upstream>;
  current: string | undefined;
}

async function readBranches(git: Git): Promise<Branches> {
  const format =
    '--format=%(refname) %(objectname) %(tree) %(upstream) %(upstream:remotename) %(upstream:remoteref) %(HEAD)';
  const rows = (await git.text(['for-each-ref', format, 'refs/heads']))
    .split('\n')
    .filter(Boolean)
    .map((line) => line.split(' '));
  return {
    branches: new Map(rows.map(([ref, commit, tree]) => [ref!, { commit: commit!, tree: tree! }])),
    upstreams: new Map(
      rows
        .filter(([, , , ref]) => ref!.startsWith('refs/remotes/'))
        .map(([local, , , ref, remote, branch]) => [local!, { ref: ref!, remote: remote!, branch: branch! }]),
    ),
    current: rows.find((row) => row[6] === '*')?.[0],
  };
}

async function noBranchToStartFrom(
  { name, source, integration_branch: wanted }: RepoConfig,
  git: Git,
  refs: string[],
): Promise<RepoyokeError> {
  if (wanted && refs.length > 0) {
    const local = wanted.replace(/^(refs\/remotes\/)?origin\//, '');
    const names = refs.map((ref) => ref.slice(branchRef('').length));
    return new RepoyokeError(
      'config',
      `${name}: ${source} has no local branch ${wanted}.${didYouMean(wanted, names)}`,
      {
        hints: [
          local === wanted
            ? `git -C ${source} branch ${wanted} origin/${wanted}`
            : `Work lands on a local branch, so write integration_branch: ${local}`,
        ],
      },
    );
  }
  const detached = (await readHead(git)).commit !== null;
  return new RepoyokeError(
    'refused',
    `${name}: ${source} ${detached ? 'is not on a branch' : 'has no commit on its branch yet'}.`,
    {
      hints: [detached ? 'Switch to a branch there, or set integration_branch.' : 'Make a first commit there.'],
    },
  );
}
