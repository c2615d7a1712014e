import type { PluginContext, TaskRepo } from '@repoyoke/core';
import { plural } from '@repoyoke/core/helpers';
import { pullRequestsOf } from './api.ts';
import type { PullRequest, PullRequests } from './api.ts';
import { countUnpushed } from './push.ts';
import { routeOf } from './remotes.ts';
import type { Route } from './remotes.ts';

/** One repo's way from a checked commit to a pull request, and how far it has come. */
export interface Proposal {
  repo: TaskRepo;
  commit: string;
  route: Route;
  api: PullRequests;
  /** The branch as GitHub names it: `<owner>:<branch>`. */
  head: string;
  pull: PullRequest | undefined;
  status: 'not pushed' | 'pushed' | 'opened' | 'updated' | 'unchanged' | 'merged' | 'closed';
}

/** Finds out what there is to do, and changes nothing. */
export async function propose(repo: TaskRepo, commit: string, context: PluginContext): Promise<Proposal> {
  const route = await routeOf(repo, context);
  const api = await pullRequestsOf(route.base, context);
  const head = `${route.head.owner}:${repo.branch}`;
  // Whatever GitHub makes of the filter, nobody else's pull request is edited.
  const pulls = (await api.list(head)).filter((pull) => pull.head.label.toLowerCase() === head.toLowerCase());
  const proposal = { repo, commit, route, api, head };

  const open = pulls.find(({ state }) => state === 'open');
  // A closed one with other commits may be from an earlier task of the same id.
  const settled = open ? undefined : pulls.find((pull) => pull.head.sha === commit);
  if (settled) return { ...proposal, pull: settled, status: settled.merged_at ? 'merged' : 'closed' };

  const unpushed = await countUnpushed(repo, route.base, repo.base);
  if (unpushed > 0) {
    const branch = `${route.base.name}/${repo.integrationBranch}`;
    context.warn(
      `${repo.name}: the task starts ${plural(unpushed, 'commit')} ahead of ${branch}; they are pushed too.`,
    );
  }
  return { ...proposal, pull: open, status: 'not pushed' };
}
