import { isRepoyokeError, RepoyokeError } from '@repoyoke/core';
import type { CommandOutput, Project, Task } from '@repoyoke/core';
import type { Hub } from '../hub.ts';
import { outputOf, rowOf } from '../proposal.ts';
import { publish } from '../publish.ts';
import type { Published, Request } from '../publish.ts';
import { Judge } from './judge.ts';
import { cleanUp, merge, mergedOf, treesOf } from './finish.ts';
import type { Merged } from './finish.ts';
import { Pace } from './pace.ts';
import { feedbackOf, newRound, pay, roundOf, workOff } from './round.ts';
import type { Round } from './round.ts';
import { readStanding } from './standing.ts';
import type { Standing } from './standing.ts';

export interface Following {
  project: Project;
  hub: Hub;
  request: Request;
  /** The agent runs that it may spend. */
  attempts: number;
  merge: boolean;
}

/** `pr --follow`. The task's own lock is held only while it is worked on, so that people can use it meanwhile. */
export async function follow(following: Following): Promise<CommandOutput> {
  const { project, request, hub } = following;
  const task = await project.task(request.id);
  const { agent_runs: runs } = await project.status(task.id);
  return project.attend(task.id, 'follow', (attendance) =>
    new Follower(following, task, new Pace(hub.context.options.poll_seconds, attendance), runs.length).toTheEnd(),
  );
}

/** Others may push again while their commits are taken in. More often than this, taking in does not help. */
const MOST_DIVERGENCES = 2;

/** Each step starts from what GitHub, git and the round on record say, so a kill anywhere loses nothing. */
class Follower {
  readonly #following: Following;
  readonly #task: Task;
  readonly #pace: Pace;
  readonly #judge: Judge;
  /** The count of the task's agent runs at which the attempts are spent. */
  readonly #lastRun: number;
  #published: Published | undefined;
  /** When the task's record last changed, as of the push. Undefined when it is to be checked and pushed again. */
  #pushedAt: string | undefined;
  #divergences = 0;

  constructor(following: Following, task: Task, pace: Pace, runs: number) {
    this.#following = following;
    this.#task = task;
    this.#pace = pace;
    this.#judge = new Judge(this.#pace, following);
    this.#lastRun = runs + following.attempts;
  }

  async toTheEnd(): Promise<CommandOutput> {
    const { project, merge: merges } = this.#following;
    const { id } = this.#task;
    const output = async (): Promise<{ data: object; text: string }> =>
      outputOf(await project.status(id), (await this.#merged())?.rows ?? this.#published?.proposals.map(rowOf) ?? []);
    try {
      while (!(await this.#pace.insist(() => this.#step())));
      return await output();
    } catch (error) {
      if (!isRepoyokeError(error)) throw error;
      const again = `repoyoke pr ${id} --follow${merges ? ' --merge' : ''}`;
      // Repeating this command does what these would, and then goes on.
      const covered = ['pr', ...(roundOf(this.#task).read() ? ['resume'] : [])].map((name) => `repoyoke ${name} ${id}`);
      const hints = error.hints.filter((hint) => !covered.includes(hint));
      const { kind, message, reason } = error;
      const shown = error.output ?? (error.report ? undefined : await output());
      const ending = new RepoyokeError(kind, message, {
        reason,
        hints: [...hints, again],
        cause: error,
        output: shown,
      });
      throw Object.assign(ending, { report: error.report });
    }
  }

  /** One look, and what follows from it. Resolves with true at the end. */
  async #step(): Promise<boolean> {
    const { project, hub } = this.#following;
    const merged = await this.#merged();
    if (merged) return cleanUp(project, await project.task(this.#task.id), merged, hub).then(() => true);

    const report = await project.status(this.#task.id);
    if (report.state === 'running') return this.#wait('another command is working on it');
    const round = roundOf(this.#task).read();
    if (round && !round.isDone) return this.#work(round);
    if (report.updated_at !== this.#pushedAt) return this.#push(round);

    const published = this.#published!;
    const standings = await this.#look(published);
    if (round) return this.#reply(round, standings);
    const decision = await this.#judge.decide(published, standings, this.#lastRun > report.agent_runs.length);
    switch (decision.next) {
      case 'wait':
        return this.#wait();
      case 'push':
        this.#pushedAt = undefined;
        return this.#wait();
      case 'sync':
        return this.#begin({ sync: true });
      case 'mend':
        return this.#begin(await feedbackOf(this.#task, decision.standings));
      case 'merge':
        return this.#merge(decision.standing);
      case 'clean up':
        mergedOf(this.#task).write({
          rows: published.proposals.map(rowOf),
          heads: Object.fromEntries(published.proposals.map(({ repo, pull }) => [repo.name, pull!.head.sha])),
          trees: treesOf(report),
        });
        return false;
      case 'end':
        return true;
    }
  }

  async #merged(): Promise<Merged | undefined> {
    const merged = mergedOf(this.#task).read();
    return merged && merged.trees === treesOf(await this.#following.project.status(this.#task.id)) ? merged : undefined;
  }

  async #wait(why?: string): Promise<false> {
    if (why) this.#pace.say(this.#task.id, why);
    await this.#pace.beforeNextLook();
    return false;
  }

  async #begin(work: Partial<Round>): Promise<false> {
    roundOf(this.#task).write(newRound(await this.#following.project.status(this.#task.id), work));
    return false;
  }

  async #work(round: Round): Promise<false> {
    await workOff(this.#following.project, this.#task, round, this.#lastRun);
    this.#pushedAt = undefined;
    return false;
  }

  /** What others pushed meanwhile is taken in, and the round's replies stay owed. */
  async #push(round: Round | null | undefined): Promise<false> {
    const { project, request, hub } = this.#following;
    // The user agreed to the commits of that moment, not to those that a later sync brings in.
    const includeUnpushed = request.includeUnpushed && !this.#published;
    try {
      this.#published = await publish(project, { ...request, includeUnpushed }, hub);
    } catch (error) {
      if (!isRepoyokeError(error) || error.reason !== 'diverged' || ++this.#divergences > MOST_DIVERGENCES) throw error;
      return this.#begin({ debts: round?.debts ?? [] });
    }
    for (const { repo, status, pull } of this.#published.proposals)
      this.#pace.say(repo.name, `${status} ${pull!.html_url}`);
    this.#divergences = 0;
    this.#pushedAt = (await project.status(request.id)).updated_at;
    return false;
  }

  /** The pull requests that were open until now. */
  async #look({ proposals }: Published): Promise<Standing[]> {
    const standings: Standing[] = [];
    for (const proposal of proposals)
      if (proposal.status !== 'merged') standings.push(await readStanding(proposal, this.#following.hub));
    for (const standing of standings) if (standing.state.state === 'MERGED') this.#noteMerged(standing);
    return standings;
  }

  async #merge(standing: Standing): Promise<false> {
    const refusal = await merge(standing, this.#following.hub);
    if (refusal) this.#judge.mergeRefused(standing, refusal);
    else if (!standing.state.isMergeQueueEnabled) this.#noteMerged(standing);
    await (refusal ? this.#pace.beforeNextLook() : this.#pace.afterWrite());
    return false;
  }

  #noteMerged({ proposal, state }: Standing): void {
    proposal.status = 'merged';
    proposal.pull!.head.sha = state.headRefOid;
    this.#pace.say(proposal.repo.name, 'merged');
  }

  async #reply({ debts }: Round, standings: Standing[]): Promise<false> {
    for (const debt of debts) if (await pay(debt, this.#published!, standings)) await this.#pace.afterWrite();
    roundOf(this.#task).write(null);
    return false;
  }
}
