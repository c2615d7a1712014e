import { RepoyokeError } from '../../errors.ts';
import { branchRef, contains } from '../../git/refs.ts';
import { listCheckouts, withWorktreeList } from '../../git/worktrees.ts';
import { BRANCH_PREFIX, leftBranchAt } from '../../store/record.ts';
import { showCommand } from '../../support/text.ts';
import { branchFrom } from '../../task/naming.ts';
import type { OpenTask } from '../../task/open-task.ts';
import type { InspectedRepo } from '../../worktree/source-repo.ts';

/** A branch that exists is taken up only if `from` holds all its commits. It stays the user's, unless a task left it. */
export async function chooseBranch(
  task: OpenTask,
  repo: InspectedRepo,
  from: string | undefined,
): Promise<{ branch: string; isOwn: boolean }> {
  const { name, source, git, branches } = repo;
  // The tasks of a trial share their prompt.
  const suffix = task.startFrom && !repo.config.branch.includes('{task}') ? '-{task}' : '';
  const branch = task.record.start.branch?.[name] ?? branchFrom(repo.config.branch + suffix, task);
  if (branch !== BRANCH_PREFIX + task.id) await refuseBadName(repo, branch);

  // Git keeps branches like files: `exec` or `exec/T-1/x` is as much in the way of `exec/T-1` as itself.
  const wanted = branchRef(branch);
  const taken = [...branches.keys()].find((ref) => `${ref}/`.startsWith(`${wanted}/`) || wanted.startsWith(`${ref}/`));
  if (!taken) return { branch, isOwn: true };
  const shared = { ...repo, sourceGit: git };
  const checkout = (await withWorktreeList(shared, () => listCheckouts(shared))).find(({ ref }) => ref === taken);
  const { commit } = branches.get(taken)!;
  const isOwn = leftBranchAt(task.predecessor, repo.commonDir, branch, commit);
  if (taken === wanted && from && !checkout && (await contains(git, from, commit))) return { branch, isOwn };

  const other = taken.slice(branchRef('').length);
  const problem = other === branch ? 'already exists' : `is in the way of ${branch}`;
  const where = checkout ? `, and is checked out in ${checkout.path}` : '';
  const goOn = isOwn ? `repoyoke resume ${task.id} --prompt <text>` : `--from ${name}=${other}`;
  const rename = showCommand(['git', '-C', source, 'branch', '-m', other]);
  throw new RepoyokeError('refused', `${name}: the branch ${other} ${problem}${where}. Nothing was changed.`, {
    reason: 'branch-exists',
    hints: [
      `Choose another task id or --branch, or rename the branch: ${rename} <name>`,
      ...(checkout ? [] : [`To go on with it: ${goOn}. If it is merged, repoyoke prune deletes it.`]),
    ],
  });
}

async function refuseBadName({ name, git, integrationBranch }: InspectedRepo, branch: string): Promise<void> {
  // `--branch` answers with another name for a shorthand such as `@{-1}`.
  const { stdout } = await git.attempt(['check-ref-format', '--branch', branch]);
  const isValid = stdout.toString() === `${branch}\n` && !branch.startsWith('refs/');
  if (isValid && branch !== integrationBranch) return;
  const problem = isValid ? 'is the integration branch' : 'is no name that git takes for a branch';
  throw new RepoyokeError('usage', `${name}: ${JSON.stringify(branch)} ${problem}. Nothing was changed.`, {
    hints: ['Give the task a branch of its own, such as feat/login.'],
  });
}
