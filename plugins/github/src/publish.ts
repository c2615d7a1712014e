import { isRepoyokeError, messageOf, RepoyokeError } from '@repoyoke/core';
import type { CheckedTask, Project, RepoReport, Task, TaskRepo, TaskReport } from '@repoyoke/core';
import { bodyWith, describe, titleOf } from './body.ts';
import type { Hub } from './hub.ts';
import { issueOf } from './issue.ts';
import type { Issue } from './issue.ts';
import { refuseUnasked } from './leaks.ts';
import type { Consent } from './leaks.ts';
import { librariesFirst } from './order.ts';
import { hasChanges, outputOf, propose, rowOf, sentIn } from './proposal.ts';
import type { Proposal, PullRequest } from './proposal.ts';
import { push } from './push.ts';

export interface Request extends Consent {
  id: string;
  /** Given by the user, so it also replaces the title of an open pull request. */
  title: string | undefined;
  draft: boolean;
}

export interface Published {
  task: Task;
  report: TaskReport;
  /** In the order in which they are to be merged. */
  proposals: Proposal[];
  issue: Issue | undefined;
}

/** Checks the task, pushes the checked commits, and opens or updates a pull request in each changed repo. */
export function publish(project: Project, request: Request, hub: Hub): Promise<Published> {
  return project.withCheckedTask(request.id, async (checked) => {
    const { task, report } = checked;
    const proposals: Proposal[] = [];
    const output = (): RepoyokeError['output'] => outputOf(report, proposals.map(rowOf));
    const inRepo = <Result>(repo: TaskRepo, step: () => Promise<Result>): Promise<Result> =>
      step().catch((error) => Promise.reject(stoppedAt(repo, error, task, output())));

    // Every repo is looked at before any is pushed, and all are pushed before anyone is asked for a review.
    for (const repo of reposToPropose(checked)) {
      const proposal = await inRepo(repo, () => propose(checked, repo, hub));
      if (proposal) proposals.push(proposal);
    }
    if (proposals.length === 0) throw nothingToPropose(report);
    const pending = proposals.filter(({ status }) => status === 'not pushed');
    const eachPending = async (step: (proposal: Proposal) => Promise<void>): Promise<void> => {
      for (const proposal of pending) await inRepo(proposal.repo, () => step(proposal));
    };
    const published = { task, report, proposals, issue: await issueOf(task, hub) };
    const bodyOf = (proposal: Proposal): string => bodyWith(proposal.pull?.body ?? null, describe(published, proposal));

    await eachPending((proposal) => refuseUnasked(published, proposal, request, hub));
    await eachPending((proposal) => send(task, proposal));
    await eachPending((proposal) => open(task, proposal, bodyOf(proposal), request));
    // Only now is every address known.
    await eachPending((proposal) => update(proposal, bodyOf(proposal), request));

    const closed = proposals.filter(({ status }) => status === 'closed').map(({ repo }) => repo.name);
    if (closed.length === 0) return published;
    throw new RepoyokeError('refused', `The pull request was closed without being merged in ${closed.join(', ')}.`, {
      reason: 'closed',
      hints: ['Reopen it on GitHub, or add a commit to get a new one.'],
      output: output(),
    });
  });
}

function reposToPropose({ task, report, commits }: CheckedTask): TaskRepo[] {
  const landed = new Set(report.repos.filter(hasLanded).map(({ name }) => name));
  // One whose changes were all taken back may still have a pull request that shows them.
  const repos = task.repos
    .filter((repo) => hasChanges(report, repo) || sentIn(task, repo).read())
    .filter(({ name, base }) => !landed.has(name) && (report.step !== null || commits[name] !== base));
  const names = repos.map(({ name }) => name);
  return librariesFirst(names, report.links).map((name) => repos[names.indexOf(name)]!);
}

async function send(task: Task, proposal: Proposal): Promise<void> {
  const { repo, route, commit, pull } = proposal;
  if (pull?.head.sha === commit) return void (proposal.status = 'unchanged');
  await push(task, repo, route.head, commit);
  proposal.status = pull ? 'updated' : 'pushed';
}

async function open(task: Task, proposal: Proposal, body: string, { title, draft }: Request): Promise<void> {
  const { repository, origin, head, repo, commit } = proposal;
  if (!proposal.pull) {
    // The owner in `head` does not tell a fork from its parent when one organisation has both.
    const fork = origin.fullName === repository.fullName ? {} : { head_repo: origin.fullName };
    const fields = { title: title ?? titleOf(task), body, head, ...fork, base: repo.integrationBranch, draft };
    proposal.pull = await repository.gh.rest<PullRequest>('POST', `${repository.path}/pulls`, fields);
    proposal.status = 'opened';
  }
  sentIn(task, repo).write({ number: proposal.pull.number, commit });
}

async function update(proposal: Proposal, body: string, request: Request): Promise<void> {
  const { gh, path } = proposal.repository;
  const pull = proposal.pull!;
  const title = request.title ?? pull.title;
  // A body that was edited in a browser comes back with CRLF.
  if (title === pull.title && body.replaceAll('\r', '') === pull.body?.replaceAll('\r', '')) return;
  await gh.rest('PATCH', `${path}/pulls/${pull.number}`, { title, body });
  if (proposal.status === 'unchanged') proposal.status = 'updated';
}

function stoppedAt(repo: TaskRepo, error: unknown, task: Task, output: RepoyokeError['output']): RepoyokeError {
  const { kind = 'unexpected', reason, hints = [] } = isRepoyokeError(error) ? error : {};
  const again = `repoyoke pr ${task.id}`;
  return new RepoyokeError(kind, task.redact(`${repo.name}: ${messageOf(error)}`), {
    reason,
    hints: hints.some((hint) => hint.startsWith(again)) ? hints : [...hints, again],
    cause: error,
    output,
  });
}

function hasLanded({ landed, integration }: RepoReport): boolean {
  return landed !== null && integration !== 'branch';
}

function nothingToPropose({ task, repos }: TaskReport): RepoyokeError {
  if (repos.some(hasLanded)) {
    return new RepoyokeError('usage', `${task} has already landed, so it has no branch to propose.`, {
      reason: 'nothing-to-propose',
      hints: ['For the next task, set `integration: branch` in the config, or use run --no-merge.'],
    });
  }
  return new RepoyokeError('usage', `${task} has no change to propose.`, {
    reason: 'nothing-to-propose',
    hints: [`repoyoke status ${task}`],
  });
}
