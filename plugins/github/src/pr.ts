import { isRepoyokeError, messageOf, RepoyokeError } from '@repoyoke/core';
import type {
  CommandInput,
  CommandOutput,
  PluginContext,
  RepoReport,
  Task,
  TaskRepo,
  TaskReport,
} from '@repoyoke/core';
import { printable, table } from '@repoyoke/core/helpers';
import { bodyWith, summaryOf, titleOf } from './body.ts';
import { propose } from './proposal.ts';
import type { Proposal } from './proposal.ts';
import { push } from './push.ts';

interface Wording {
  /** Given by the user, so it also replaces the title of an open pull request. */
  title: string | undefined;
  draft: boolean;
}

export function openPullRequests(input: CommandInput, context: PluginContext): Promise<CommandOutput> {
  const { project, args, options } = input;
  const wording = { title: (options.title as string | undefined) || undefined, draft: options.draft === true };

  return project.withCheckedTask(project.taskId(args[0] as string | undefined), async ({ task, report, commits }) => {
    const changed = new Set(report.changes.map(({ repo }) => repo));
    const landed = new Set(report.repos.filter(hasLanded).map(({ name }) => name));
    const repos = task.repos.filter(({ name }) => changed.has(name) && !landed.has(name));
    if (repos.length === 0) throw nothingToPropose(report);

    const proposals: Proposal[] = [];
    const inRepo = (repo: TaskRepo, step: () => Promise<unknown>): Promise<unknown> =>
      step().catch((error) => Promise.reject(stoppedAt(repo, error, task, outputOf(report, proposals))));

    // Every repo is looked at before any is pushed, and all are pushed before anyone is asked for a review.
    for (const repo of repos) {
      await inRepo(repo, async () => proposals.push(await propose(repo, commits[repo.name]!, context)));
    }
    const pending = proposals.filter(({ status }) => status === 'not pushed');
    for (const proposal of pending) await inRepo(proposal.repo, () => send(proposal));

    const summary = summaryOf(report);
    const describe = (proposal: Proposal): string =>
      bodyWith(proposal.pull?.body ?? null, others(proposals, proposal), summary);
    for (const proposal of pending)
      await inRepo(proposal.repo, () => open(proposal, task, describe(proposal), wording));
    // Only now is every address known.
    for (const proposal of pending) await inRepo(proposal.repo, () => update(proposal, describe(proposal), wording));

    const output = outputOf(report, proposals);
    const closed = proposals.filter(({ status }) => status === 'closed').map(({ repo }) => repo.name);
    if (closed.length === 0) return output;
    throw new RepoyokeError('refused', `The pull request was closed without being merged in ${closed.join(', ')}.`, {
      reason: 'closed',
      hints: ['Reopen it on GitHub, or add a commit to get a new one.'],
      output,
    });
  });
}

async function send(proposal: Proposal): Promise<void> {
  await push(proposal.repo, proposal.route.head, proposal.commit);
  proposal.status = !proposal.pull ? 'pushed' : proposal.pull.head.sha === proposal.commit ? 'unchanged' : 'updated';
}

async function open(proposal: Proposal, task: Task, body: string, { title, draft }: Wording): Promise<void> {
  if (proposal.pull) return;
  const { api, head, repo } = proposal;
  proposal.pull = await api.create({ title: title ?? titleOf(task), body, head, base: repo.integrationBranch, draft });
  proposal.status = 'opened';
}

async function update(proposal: Proposal, body: string, wording: Wording): Promise<void> {
  const pull = proposal.pull!;
  const title = wording.title ?? pull.title;
  // A body that was edited in a browser comes back with CRLF.
  if (title === pull.title && body.replaceAll('\r', '') === pull.body?.replaceAll('\r', '')) return;
  await proposal.api.update(pull.number, { title, body });
  if (proposal.status === 'unchanged') proposal.status = 'updated';
}

function others(proposals: Proposal[], own: Proposal): { repo: string; url: string }[] {
  return proposals.flatMap(({ repo, pull }) =>
    pull && repo !== own.repo ? { repo: repo.name, url: pull.html_url } : [],
  );
}

function outputOf(report: TaskReport, proposals: Proposal[]): { data: object; text: string } {
  const pull_requests = proposals.map(({ repo, status, commit, pull }) => {
    return { repo: repo.name, status, commit, number: pull?.number ?? null, url: pull?.html_url ?? null };
  });
  const text = table(pull_requests.map(({ repo, status, url }) => [repo, status, url ?? '']));
  return { data: { ...report, pull_requests }, text: text && `${printable(text)}\n` };
}

function stoppedAt(repo: TaskRepo, error: unknown, task: Task, output: { data: object; text: string }): RepoyokeError {
  const { kind = 'unexpected', reason, hints = [] } = isRepoyokeError(error) ? error : {};
  return new RepoyokeError(kind, task.redact(`${repo.name}: ${messageOf(error)}`), {
    reason,
    hints: [...hints, `repoyoke pr ${task.id}`],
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
