import { RepoyokeError } from '@repoyoke/core';
import type { RepoInput, Task } from '@repoyoke/core';

export interface Options {
  protect?: string[];
  allow?: string[];
  dependencies?: 'allow' | 'block';
}

/** The config's options, with what the task itself was allowed. */
export function optionsFor(
  { allowed }: Task,
  { protect = [], allow = [], dependencies = 'block' }: Options,
): Required<Options> {
  return { protect, allow: [...allow, ...allowed.paths], dependencies: allowed.dependencies ? 'allow' : dependencies };
}

const PREFIX = /^([\w-]+):\s*/;

/** The globs that apply to one repo, without their prefix. */
export function globsFor(repo: string, patterns: readonly string[]): string[] {
  return patterns
    .filter((pattern) => (PREFIX.exec(pattern)?.[1] ?? repo) === repo)
    .map((pattern) => pattern.replace(PREFIX, '').replace(/^\.?\/|\/$/g, '') || '**');
}

/** A mistyped name would protect nothing, silently. */
export function checkRepoNames(options: Options, repos: RepoInput[]): void {
  const names = ['project', ...repos.map(({ name }) => name)];
  const problems = (['protect', 'allow'] as const).flatMap((key) =>
    (options[key] ?? [])
      .filter((pattern) => !names.includes(PREFIX.exec(pattern)?.[1] ?? 'project'))
      .map((pattern) => `plugins.guard-protected-config.${key}: "${pattern}" names a repo that is not declared`),
  );
  if (problems.length > 0) {
    throw new RepoyokeError('config', problems.join('\n'), { hints: [`Use one of these names: ${names.join(', ')}`] });
  }
}
