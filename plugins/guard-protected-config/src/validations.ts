import { relative } from 'node:path';
import type { RepoRequest } from '@repoyoke/core';
import { isInside } from '@repoyoke/core/helpers';
import { startedBy } from './commands.ts';

const NAMES_ANOTHER_REPO = /\.\.\/|SPECDOJO_REPO_/;

/** The files of one repo that the task's validations run, from its top. */
export function runByValidations({ task, repo }: RepoRequest): { recipes: string[]; scripts: string[] } {
  const started = task.repos
    .filter((other) => other === repo || other.isProject || NAMES_ANOTHER_REPO.test(String(other.validate)))
    .filter(({ validate }) => validate.length > 0)
    .map(({ validate, path }) => startedBy(validate, path, task.env));
  const inRepo = (kind: 'recipes' | 'scripts'): string[] =>
    started
      .flatMap((files) => [...files[kind]])
      .filter((file) => isInside(file, repo.path) && !file.includes('$'))
      .map((file) => relative(repo.path, file));
  return { recipes: inRepo('recipes'), scripts: inRepo('scripts') };
}
