import type { RepoRequest, SetupRequest } from '@repoyoke/core';
import { failureOf } from './job.ts';
import { unlinkGoModules } from './links/go-work.ts';

/** A failure only warns: a task that has landed must not be stuck on it. */
export async function tearDown({ task, repo, run }: RepoRequest & Pick<SetupRequest, 'run'>): Promise<void> {
  const failure = repo.setup.teardown && (await failureOf(run(repo.setup.teardown)));
  if (failure) task.warn(failure.message.replace(/^Set-up/, 'The teardown'));
  if (repo.isProject) unlinkGoModules(task);
}
