import { join } from 'node:path';
import { parseJson, settingOf } from '@repoyoke/core/helpers';
import { readInside } from '@repoyoke/ecosystems';
import { existsInside } from '../files.ts';
import type { Job } from '../job.ts';
import type { Manifest } from '../node/manifest.ts';
import { HOOK_INSTALLER } from '../node/own-scripts.ts';

interface HookManager {
  program: string;
  args: string[];
  /** Any of these files says that the repo uses it. */
  configs: string[];
  /** It is in place if this exists. */
  sign?: string;
  /** It keeps a hook that is there, and runs that too. */
  chains?: boolean;
}

export const PRE_COMMIT_CONFIG = '.pre-commit-config.yaml';

const withEndings = (names: string[], endings: string[]): string[] =>
  names.flatMap((name) => endings.map((ending) => name + ending));

const MANAGERS: HookManager[] = [
  {
    program: 'husky',
    args: ['install'],
    configs: withEndings(['.husky/'], ['pre-commit', 'prepare-commit-msg', 'commit-msg']),
    sign: '.husky/_',
  },
  {
    program: 'lefthook',
    args: ['install'],
    configs: withEndings(['lefthook', '.lefthook', '.config/lefthook'], ['.yml', '.yaml', '.toml', '.json', '.jsonc']),
  },
  {
    program: 'simple-git-hooks',
    args: [],
    configs: withEndings(['simple-git-hooks', '.simple-git-hooks'], ['.json', '.js', '.cjs', '.mjs']),
  },
  { program: 'pre-commit', args: ['install', '--install-hooks'], configs: [PRE_COMMIT_CONFIG], chains: true },
];

/** Whether a person who sets up a fresh clone of these files ends up with git hooks. */
export function expectsHooks(root: string): boolean {
  const { prepare, postinstall } = manifestOf(root).scripts ?? {};
  return managersOf(root).length > 0 || HOOK_INSTALLER.test(`${prepare} ${postinstall}`);
}

/** Installs the repo's hook managers in the room's own git folder, which is new for each use. */
export async function installHookManagers(job: Job): Promise<void> {
  const { root, repo, task } = job;
  const ownHook = readInside(root, '.git/hooks/pre-commit')?.toLowerCase().replaceAll('_', '-');
  const hasHooksPath = settingOf(await repo.gitConfig(), 'core.hookspath');
  for (const { program, args, sign, chains } of managersOf(root)) {
    // Hooks that the user has put in a manager's place stay.
    const isReplaced = hasHooksPath || (ownHook && !chains && !ownHook.includes(program));
    if (isReplaced || (sign && existsInside(root, sign))) continue;
    const found = await findProgram(job, program);
    if (found) await job.run([found, ...args], { hosts: await hookHosts(job, program) });
    else task.warn(`${repo.name} has hooks for ${program}, which is neither among its packages nor on PATH.`);
  }
}

/** What is fetched on the base's code goes to a cache that later rooms see too. */
export async function fetchHooks(job: Job): Promise<void> {
  const found = existsInside(job.root, PRE_COMMIT_CONFIG) && (await findProgram(job, 'pre-commit'));
  if (found) await job.run([found, 'install-hooks']);
}

async function findProgram({ root, context }: Job, program: string): Promise<string | undefined> {
  const local = ['node_modules/.bin', '.venv/bin']
    .map((bin) => join(bin, program))
    .find((path) => existsInside(root, path));
  return local ?? ((await context.which(program)) ? program : undefined);
}

/** pre-commit clones its hooks. The hosts come from the base, so that an agent cannot add one. */
async function hookHosts({ repo }: Job, program: string): Promise<string[] | undefined> {
  if (program !== 'pre-commit') return undefined;
  const { stdout } = await repo.git.attempt(['cat-file', 'blob', `${repo.base}:${PRE_COMMIT_CONFIG}`]);
  return Array.from(stdout.toString().matchAll(/repo:\s*["']?https:\/\/([\w.-]+)\//g), ([, host]) => host!);
}

function managersOf(root: string): HookManager[] {
  const hasKey = 'simple-git-hooks' in manifestOf(root);
  return MANAGERS.filter(
    ({ program, configs }) =>
      (hasKey && program === 'simple-git-hooks') || configs.some((path) => existsInside(root, path)),
  );
}

/** The install names a manifest that is broken. */
function manifestOf(root: string): Manifest {
  return { ...(parseJson(readInside(root, 'package.json') ?? '') as Manifest) };
}
