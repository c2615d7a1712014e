import { contains, hasCommit, listSome, plural } from '@repoyoke/core/helpers';
import type { Hub } from '../hub.ts';
import type { Proposal } from '../proposal.ts';
import { sortChecks } from './checks.ts';
import type { Checks } from './checks.ts';
import { readOpinions } from './comments.ts';
import type { Opinions } from './comments.ts';
import { readPullState } from './pull-state.ts';
import type { Check, PullState } from './pull-state.ts';

/** Where one pull request stands at one moment. */
export interface Standing extends Opinions {
  proposal: Proposal;
  state: PullState;
  checks: Checks;
  /** How many approvals the base branch asks for. */
  required: number;
  /** Its head is a commit that the task has not checked. */
  hasForeignHead: boolean;
}

export async function readStanding(proposal: Proposal, hub: Hub): Promise<Standing> {
  const { repository, repo, commit } = proposal;
  const state = await readPullState(proposal);
  const { headRefOid: head, baseRef, reviewDecision } = state;
  // Just after a push, GitHub may still name the commit before it.
  const isOurs =
    head === commit || ((await hasCommit(repo.sourceGit, head)) && (await contains(repo.sourceGit, commit, head)));
  return {
    ...(await readOpinions(state, repository, hub)),
    proposal,
    state,
    checks: sortChecks(state),
    required: Math.max(
      await hub.approvalsByRulesets(repository, repo.integrationBranch),
      baseRef?.refUpdateRule?.requiredApprovingReviewCount ?? 0,
      reviewDecision === 'APPROVED' || reviewDecision === 'REVIEW_REQUIRED' ? 1 : 0,
    ),
    hasForeignHead: !isOurs,
  };
}

export function hasNoChecks({ checks }: Standing): boolean {
  return Object.values(checks).flat().length === 0;
}

/** Whether there is any sign that the repo has a CI. */
export async function expectsChecks({ proposal: { repo, commit }, state }: Standing): Promise<boolean> {
  if (state.baseRef?.target?.statusCheckRollup) return true;
  return (await repo.sourceGit.text(['ls-tree', '--name-only', commit, '--', '.github/workflows'])) !== '';
}

/** What keeps a pull request from being ready, beside checks that were never reported. Undefined when nothing does. */
export function obstacleOf(standing: Standing, { merge }: { merge: boolean }): string | undefined {
  const { proposal, state, checks, verdicts, required, remarks } = standing;
  const { integrationBranch } = proposal.repo;
  if (state.headRefOid !== proposal.commit) return 'waiting for its head to be the checked commit';
  if (state.baseRefName !== integrationBranch) return `it now goes to ${state.baseRefName}, not ${integrationBranch}`;
  if (state.isInMergeQueue) return 'in the merge queue';
  if (checks.failed.length > 0) return `failed: ${namesOf(checks.failed)}`;
  if (checks.running.length > 0) return `waiting for ${namesOf(checks.running)}`;
  if (checks.stalled.length > 0) return `waiting for someone to run or allow ${namesOf(checks.stalled)}`;
  if (remarks.length > 0) return `${plural(remarks.length, 'comment')} to answer`;
  if (state.reviewDecision === 'CHANGES_REQUESTED' || verdicts.some((review) => review.state === 'CHANGES_REQUESTED'))
    return 'waiting for whoever asked for changes to approve';
  if (state.isDraft) return merge ? 'waiting to be marked ready for review' : undefined;

  const approvals = verdicts.filter((review) => review.state === 'APPROVED' && review.commit?.oid === proposal.commit);
  if (state.reviewDecision === 'REVIEW_REQUIRED' || approvals.length < required)
    return 'waiting for an approval of its latest commit';
  if (['CLEAN', 'HAS_HOOKS', 'BEHIND'].includes(state.mergeStateStatus)) return undefined;
  // GitHub also counts the jobs that a later run has replaced.
  if (state.mergeStateStatus === 'UNSTABLE' && state.checks.length > checks.passed.length) return undefined;
  // Where there is a queue, its rule may be the very one that blocks.
  if (state.mergeStateStatus === 'BLOCKED' && state.isMergeQueueEnabled) return undefined;
  return `waiting, since GitHub calls its merge state ${state.mergeStateStatus.toLowerCase()}`;
}

export function namesOf(checks: Check[]): string {
  return listSome(checks.map(({ name }) => name));
}
