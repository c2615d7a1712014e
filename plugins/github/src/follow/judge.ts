import { RepoyokeError } from '@repoyoke/core';
import type { TaskReport } from '@repoyoke/core';
import { listSome } from '@repoyoke/core/helpers';
import type { Published } from '../publish.ts';
import type { Pace } from './pace.ts';
import { expectsChecks, hasNoChecks, namesOf, obstacleOf } from './standing.ts';
import type { Standing } from './standing.ts';

export type Decision =
  | { next: 'wait' | 'push' | 'sync' | 'clean up' | 'end' }
  | { next: 'mend'; standings: Standing[] }
  | { next: 'merge'; standing: Standing };

// In units of `poll_seconds`.
/** A commit's workflows and apps do not all report at the same moment. */
const SETTLING = 3;
const UNTIL_FIRST_CHECK = 60;
/** One agent run should see all failures, but a check may itself be waiting for the review to end. */
const UNTIL_ALL_CHECKS = 180;

const MOST_TRIES = 3;

/** Says what is to be done next about a set of pull requests, or throws why a person is needed. */
export class Judge {
  readonly #pace: Pace;
  readonly #merges: boolean;
  readonly #tries = new Map<string, number>();

  constructor(pace: Pace, { merge }: { merge: boolean }) {
    this.#pace = pace;
    this.#merges = merge;
  }

  async decide({ report }: Published, standings: Standing[], hasAttempts: boolean): Promise<Decision> {
    const open = standings.filter(({ state }) => state.state === 'OPEN');
    // `publish` takes it from here: it refuses a closed one, and finds what others pushed.
    if (standings.some(({ state }) => state.state === 'CLOSED') || open.some((each) => each.hasForeignHead))
      return { next: 'push' };
    if (open.length === 0) return { next: 'clean up' };

    // A repo that waits for a release fails its CI until then, whatever an agent does.
    const waiting = open.filter(({ proposal }) =>
      report.releases.some(({ consumer }) => consumer === proposal.repo.name),
    );
    const active = open.filter((standing) => !waiting.includes(standing));
    const obstacles = await Promise.all(active.map((standing) => this.#obstacle(standing)));

    const conflicting = active.find(({ state }) => state.mergeStateStatus === 'DIRTY');
    if (conflicting) return this.#sync(conflicting);
    const troubled = active.filter(({ checks, remarks }) => checks.failed.length + remarks.length > 0);
    if (troubled.length > 0) return this.#mend(troubled, active, hasAttempts);
    if (obstacles.some(Boolean)) return { next: 'wait' };
    if (waiting.length > 0) throw releasePending(report);
    if (!this.#merges) return { next: 'end' };
    // Only now, since each new commit needs its checks and approvals again.
    const behind = open.find(({ state }) => state.mergeStateStatus === 'BEHIND' && !state.isMergeQueueEnabled);
    return behind ? this.#sync(behind) : this.#merge(open[0]!);
  }

  /** A refusal may pass, as when the base has just moved. */
  mergeRefused({ proposal: { repo, commit } }: Standing, refusal: string): void {
    if ((this.#tries.get(`merge ${commit}`) ?? 0) < MOST_TRIES) return this.#pace.say(`${repo.name}, merge`, refusal);
    throw new RepoyokeError('refused', `${repo.name}: GitHub will not merge it. ${refusal}`, {
      reason: 'merge',
      hints: ['Merge it on GitHub, or name another plugins.github.merge_method in the config.'],
    });
  }

  async #obstacle(standing: Standing): Promise<string | undefined> {
    const { repo, commit, pull } = standing.proposal;
    // Workflows that skip drafts start only once it is marked ready.
    const age = this.#pace.since(`${standing.state.isDraft ? 'draft' : 'commit'} ${commit}`);
    const isSilent = hasNoChecks(standing);
    if (
      isSilent &&
      age > UNTIL_FIRST_CHECK &&
      standing.state.mergeStateStatus !== 'DIRTY' &&
      (await expectsChecks(standing))
    ) {
      throw new RepoyokeError('refused', `${repo.name}: no check has been reported for ${pull!.html_url}.`, {
        reason: 'no-checks',
        hints: ['If none is to run for these files, merge that one on GitHub.'],
      });
    }
    const isEarly = age <= (isSilent ? UNTIL_FIRST_CHECK : SETTLING);
    const obstacle =
      obstacleOf(standing, { merge: this.#merges }) ?? (isEarly ? 'waiting for checks to be reported' : undefined);
    if (standing.strangers.length > 0)
      this.#pace.say(
        `${repo.name}, ignored`,
        `comments by ${listSome(standing.strangers)}, without known write access`,
      );
    this.#pace.say(repo.name, obstacle ?? 'ready');
    return obstacle;
  }

  #sync({ proposal: { repo, commit } }: Standing): Decision {
    if (this.#try(`sync ${commit}`) === 1) return { next: 'sync' };
    throw new RepoyokeError(
      'conflict',
      `${repo.name}: GitHub's ${repo.integrationBranch} has commits that the task needs.`,
      {
        reason: 'behind',
        hints: [`Pull them into ${repo.integrationBranch} in ${repo.source}.`],
      },
    );
  }

  #mend(troubled: Standing[], all: Standing[], hasAttempts: boolean): Decision {
    const heads = all.map(({ proposal }) => proposal.commit);
    const isRunning = all.some(({ checks }) => checks.running.length > 0);
    if (this.#pace.since(`trouble ${heads}`) < (isRunning ? UNTIL_ALL_CHECKS : 1)) return { next: 'wait' };

    const failed = troubled.flatMap(({ checks }) => checks.failed);
    const comments = troubled.flatMap(({ remarks }) => remarks.flatMap((remark) => remark.comments));
    const isNew = this.#try(`mend ${[...failed, ...comments].map(({ id }) => id)}`) === 1;
    if (hasAttempts && isNew) return { next: 'mend', standings: troubled };
    const lines = troubled.map(
      ({ proposal: { repo, pull }, checks }) =>
        `${repo.name}: ${checks.failed.length > 0 ? `${namesOf(checks.failed)} failed in` : 'comments await an answer in'} ${pull!.html_url}`,
    );
    const cause = hasAttempts ? 'The agent has seen this, and it is still so.' : 'No attempt is left.';
    throw new RepoyokeError(failed.length > 0 ? 'command' : 'refused', [cause, ...lines].join('\n'), {
      reason: failed.length > 0 ? 'checks' : 'comments',
      hints: ['Each command has its own --attempts.'],
    });
  }

  #merge(standing: Standing): Decision {
    const { repo, commit, pull } = standing.proposal;
    if (this.#try(`merge ${commit}`) <= MOST_TRIES) return { next: 'merge', standing };
    throw new RepoyokeError('refused', `${repo.name}: ${pull!.html_url} keeps leaving the merge queue unmerged.`, {
      reason: 'merge',
      hints: ["The pull request's page says why."],
    });
  }

  /** Counts one more try of something, so that nothing is tried for ever. */
  #try(what: string): number {
    const count = (this.#tries.get(what) ?? 0) + 1;
    this.#tries.set(what, count);
    return count;
  }
}

function releasePending({ task, releases }: TaskReport): RepoyokeError {
  const lines = releases.map(
    ({ consumer, library, package: name }) => `${consumer} needs a release of ${name} from ${library}.`,
  );
  return new RepoyokeError('refused', lines.join('\n'), {
    reason: 'release',
    hints: [
      "Merge the library's pull request on GitHub, and publish it. Then:",
      `repoyoke resume ${task} --prompt "Use the new release"`,
    ],
  });
}
