import type { CheckedTask, Storage, Task, TaskRepo, TaskReport } from '@repoyoke/core';
import { printable, table } from '@repoyoke/core/helpers';
import type { Hub, Repository } from './hub.ts';
import { routeOf } from './remotes.ts';
import type { Route } from './remotes.ts';

/** The part of GitHub's answer that is read. */
export interface PullRequest {
  number: number;
  html_url: string;
  state: 'open' | 'closed';
  merged_at: string | null;
  title: string;
  body: string | null;
  head: { label: string; sha: string; repo?: { full_name: string } | null };
}

/** One repo's way from a checked commit to a pull request, and how far it has come. */
export interface Proposal {
  repo: TaskRepo;
  commit: string;
  route: Route;
  repository: Repository;
  /** Where the branch is: the same repository, or a fork. */
  origin: Repository;
  /** The branch as GitHub names it: `<owner>:<branch>`. */
  head: string;
  pull: PullRequest | undefined;
  status: 'not pushed' | 'pushed' | 'opened' | 'updated' | 'unchanged' | 'merged' | 'closed';
}

/** What the command prints about a proposal. */
export interface Row {
  repo: string;
  status: Proposal['status'];
  commit: string;
  number: number | null;
  url: string | null;
}

/** Finds out what there is to do, and changes nothing. Undefined for a repo that no longer needs a pull request. */
export async function propose(
  { task, report, commits }: CheckedTask,
  repo: TaskRepo,
  hub: Hub,
): Promise<Proposal | undefined> {
  const commit = commits[repo.name]!;
  const route = await routeOf(repo, hub.context);
  const repository = await hub.repository(route.base);
  const origin = await hub.repository(route.head);
  const head = `${origin.fullName.split('/')[0]}:${repo.branch}`;
  const query = new URLSearchParams({ head, state: 'all', per_page: '100' });
  const listed = await repository.gh.rest<PullRequest[]>('GET', `${repository.path}/pulls?${query}`);
  // Whatever GitHub makes of the filter, nobody else's pull request is edited.
  const pulls = listed.filter(
    ({ head: { label, repo: from } }) =>
      label.toLowerCase() === head.toLowerCase() && (!from || from.full_name === origin.fullName),
  );
  const proposal = { repo, commit, route, repository, origin, head };

  const open = pulls.find(({ state }) => state === 'open');
  if (open) return { ...proposal, pull: open, status: 'not pushed' };
  const sent = sentIn(task, repo).read();
  const last = pulls.find(({ number }) => number === sent?.number);
  // A sync leaves no change in a repo whose pull request was merged.
  if (!hasChanges(report, repo)) return last?.merged_at ? { ...proposal, pull: last, status: 'merged' } : undefined;
  // A closed one with other commits may be from an earlier task of the same id, unless others added them to ours.
  const pull = pulls.find((each) => each.head.sha === commit) ?? (commit === sent?.commit ? last : undefined);
  return { ...proposal, pull, status: !pull ? 'not pushed' : pull.merged_at ? 'merged' : 'closed' };
}

export function hasChanges({ changes }: TaskReport, { name }: TaskRepo): boolean {
  return changes.some(({ repo }) => repo === name);
}

/** The pull request that last got a commit of the task. */
export function sentIn(task: Task, repo: TaskRepo): Storage<{ number: number; commit: string }> {
  return task.storage(`github.sent.${repo.name}`);
}

export function rowOf({ repo, status, commit, pull }: Proposal): Row {
  return { repo: repo.name, status, commit, number: pull?.number ?? null, url: pull?.html_url ?? null };
}

export function outputOf(report: object, rows: Row[]): { data: object; text: string } {
  const text = table(rows.map(({ repo, status, url }) => [repo, status, url ?? '']));
  return { data: { ...report, pull_requests: rows }, text: text && `${printable(text)}\n` };
}
