import type { ResumeOptions } from '../../contract/project.ts';
import { RepoyokeError } from '../../errors.ts';
import { otherCheckoutOf, withWorktreeList } from '../../git/worktrees.ts';
import { showCommand } from '../../support/text.ts';
import { noteGuards } from '../../task/locked-task.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { checkRequest } from '../../task/request.ts';

/** Opens a finished task that `awaitsMerge` again. `prepare` then gives it worktrees on its branches as they are now. */
export async function takeUp(task: OpenTask, request: ResumeOptions): Promise<void> {
  checkRequest(
    task.runtime,
    request,
    task.products.map(({ name }) => name),
  );
  await task.eachRepo(async (repo) => {
    const checkout = await withWorktreeList(repo, () => otherCheckoutOf(repo, repo.ref, repo.path));
    if (!checkout) return;
    throw new RepoyokeError('refused', `${repo.name}: ${repo.branch} is checked out in ${checkout}.`, {
      reason: 'checkout',
      hints: [showCommand(['git', '-C', checkout, 'switch', repo.integrationBranch]), 'Then repeat the command.'],
    });
  });
  for (const repo of task.record.repos) Object.assign(repo, { stage: 'planned', git_dir: null });
  task.record.port = null;
  noteGuards(task);
  task.mark('reopened');
}
