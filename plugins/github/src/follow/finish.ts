import { displayPath, isRepoyokeError, messageOf, RepoyokeError } from '@repoyoke/core';
import type { Project, Storage, Task, TaskRepo, TaskReport } from '@repoyoke/core';
import { diffTrees, upstreamHoldsChangesOf } from '@repoyoke/core/helpers';
import { GitHubError } from '../gh.ts';
import type { Hub } from '../hub.ts';
import type { Row } from '../proposal.ts';
import { deleteRemoteBranch, fetchIntegrationBranch, madeRemoteBranch } from '../push.ts';
import { routeOf } from '../remotes.ts';
import type { Standing } from './standing.ts';

/** Written once every pull request is merged, so that a later command can finish the clean-up. */
export interface Merged {
  rows: Row[];
  /** The head that GitHub merged, by repo. Others may have added to the checked commit before they merged it. */
  heads: Record<string, string>;
  /** What the task held then. */
  trees: string;
}

const ENQUEUE = `mutation($id: ID!, $commit: GitObjectID!) {
  enqueuePullRequest(input: { pullRequestId: $id, expectedHeadOid: $commit }) { clientMutationId }
}`;

export function mergedOf(task: Task): Storage<Merged> {
  return task.storage('github.merged');
}

export function treesOf({ repos }: TaskReport): string {
  return repos.map(({ tree }) => tree).join();
}

/** Merges or queues exactly the checked commit. Resolves with GitHub's reason if it will not. */
export async function merge({ proposal, state }: Standing, hub: Hub): Promise<string | undefined> {
  const { repository, pull, commit } = proposal;
  const fields = { sha: commit, merge_method: hub.context.options.merge_method ?? state.mergeMethod };
  try {
    if (state.isMergeQueueEnabled) await repository.gh.graphql(ENQUEUE, { id: state.id, commit });
    else await repository.gh.rest('PUT', `${repository.path}/pulls/${pull!.number}/merge`, fields);
    return undefined;
  } catch (error) {
    // GraphQL refuses with status 200.
    if (error instanceof GitHubError && !error.retryAt && [200, 405, 409].includes(error.status ?? 0))
      return error.message;
    throw error;
  }
}

/** Removes the worktrees and the branches. Only what GitHub has merged goes, and repeating it does no harm. */
export async function cleanUp(project: Project, task: Task, { heads }: Merged, hub: Hub): Promise<void> {
  const repos = task.repos.filter(({ name }) => name in heads);
  for (const repo of repos) {
    const route = await routeOf(repo, hub.context);
    await fetchIntegrationBranch(task, repo, route.base);
    if (!repo.madeBranch || !madeRemoteBranch(task, repo).read()) continue;
    // GitHub would close the pull requests that are stacked on the branch.
    const { gh, path } = await hub.repository(route.head);
    const stacked = await gh.rest<unknown[]>('GET', `${path}/pulls?${new URLSearchParams({ base: repo.branch })}`);
    if (stacked.length === 0) await deleteRemoteBranch(repo, route.head, heads[repo.name]!);
  }

  const report = await project.status(task.id);
  const { repos: kept } = report.step === null ? report : await remove(project, task);
  for (const { name, landed, integration } of kept) {
    const repo = task.repos.find((each) => each.name === name)!;
    if (!landed || !repo.madeBranch || integration !== 'branch') continue;
    const isSpent = landed === heads[name] || (!(name in heads) && (await holdsOnlyRecords(task, repo, landed)));
    if (isSpent || (await upstreamHoldsChangesOf(repo.sourceGit, repo.integrationBranch, landed)))
      await deleteBranch(repo, landed);
  }
}

/** A project's branch may hold only the plan and the result, which get no pull request. */
async function holdsOnlyRecords({ recordsFolder }: Task, repo: TaskRepo, commit: string): Promise<boolean> {
  const changes = await diffTrees(repo.sourceGit, repo.base, commit);
  return changes.every(({ rawPath }) => repo.isProject && displayPath(rawPath).startsWith(`${recordsFolder}/`));
}

function remove(project: Project, task: Task): Promise<TaskReport> {
  return project.remove(task.id).catch((error) => {
    if (isRepoyokeError(error))
      throw new RepoyokeError(error.kind, `Every pull request is merged. ${messageOf(error)}`, error);
    throw error;
  });
}

/** It stays if it has moved from `commit`, or is checked out. */
async function deleteBranch({ sourceGit: git, branch }: TaskRepo, commit: string): Promise<void> {
  const ref = `refs/heads/${branch}`;
  if ((await git.text(['for-each-ref', '--format=%(objectname)%(worktreepath)', ref])) === commit)
    await git.bytes(['update-ref', '-d', ref, commit]);
}
