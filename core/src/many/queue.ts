import type { LandingPlan } from '../contract/project.ts';
import { asRepoyokeError } from '../errors.ts';
import { leaveRoom } from '../room/room.ts';
import { landTogether } from '../steps/land/land-together.ts';
import { RELEASE, VALIDATIONS } from '../task/lifecycle.ts';
import type { LandingQueue, OpenTask } from '../task/open-task.ts';

interface Waiter {
  task: OpenTask;
  resolve(plan: LandingPlan[]): void;
  reject(error: unknown): void;
}

export interface Gathering {
  /** Resolves when no more tasks are worth waiting for. */
  gather(waiting: () => number): Promise<void>;
  /** Hears that a task has begun to wait. */
  onWait?(task: OpenTask): void;
  /** The task has failed to land, and goes on by itself once this resolves. */
  beforeRetry?(task: OpenTask): Promise<void>;
  /** The ids, in the order in which tasks that wait together land. */
  order: readonly string[];
}

/** Tasks that wait together are validated together, once, and each branch moves once for all of them. */
export class Queue implements LandingQueue {
  readonly #gathering: Gathering;
  readonly #waiting: Waiter[] = [];
  #isWorking = false;
  #hasRoom = false;

  constructor(gathering: Gathering) {
    this.#gathering = gathering;
  }

  claimWarmUp(): boolean {
    const isFirst = !this.#hasRoom;
    this.#hasRoom = true;
    return isFirst;
  }

  /** A kept branch is the task's own, and what a person accepted of a validation holds for the task's trees alone. */
  takes({ repos, record }: OpenTask): boolean {
    const isExcused = record.decisions.some(({ guard }) => guard === VALIDATIONS || guard === RELEASE);
    return !isExcused && !record.stop_after_commit && repos.every(({ integration }) => integration !== 'branch');
  }

  async land(task: OpenTask): Promise<LandingPlan[]> {
    await leaveRoom(task);
    const landed = new Promise<LandingPlan[]>((resolve, reject) => this.#waiting.push({ task, resolve, reject }));
    this.#gathering.onWait?.(task);
    if (!this.#isWorking) void this.#work();
    return landed.catch(async (error: unknown) => {
      await this.#gathering.beforeRetry?.(task);
      throw error;
    });
  }

  async #work(): Promise<void> {
    const { gather, order } = this.#gathering;
    for (this.#isWorking = true; this.#waiting.length > 0;) {
      await gather(() => this.#waiting.length);
      const waiters = this.#waiting.splice(0).sort((a, b) => order.indexOf(a.task.id) - order.indexOf(b.task.id));
      const kinds = waiters.map(({ task }) => kindOf(task));
      for (const kind of new Set(kinds)) await landByHalving(waiters.filter((_, position) => kinds[position] === kind));
    }
    this.#isWorking = false;
  }
}

/** Equal for tasks whose validations would run alike. A provider's options hold for its agent alone. */
function kindOf({ repos, runtime, record }: OpenTask): string {
  const providers = runtime.providers.map(({ plugin, source }) => (source === 'built-in' ? plugin.name : source));
  return JSON.stringify([
    repos.map((repo) => [repo.name, repo.commonDir, repo.integrationBranch, repo.validate, repo.setup, repo.folder]),
    runtime.flags.filter((flag) => !providers.some((name) => flag.startsWith(`${name}=`))).toSorted(),
    [runtime.config.file, record.guards],
  ]);
}

/** After a failure the first half is tried, and so on. A task is blamed only once it has failed alone on the current tips. */
async function landByHalving(waiters: Waiter[]): Promise<void> {
  /** So many of the first waiters are known to fail together. */
  let suspects = 0;
  while (waiters.length > 0) {
    const group = waiters.slice(0, Math.ceil(suspects / 2) || waiters.length);
    const tasks = group.map(({ task }) => task);
    const outcome = await landTogether(tasks).catch(asRepoyokeError);
    await Promise.allSettled(tasks.map(leaveRoom));
    if (outcome instanceof Error && group.length > 1) {
      suspects = group.length;
      continue;
    }
    waiters.splice(0, group.length);
    suspects = outcome instanceof Error ? 0 : Math.max(0, suspects - group.length);
    for (const waiter of group) {
      if (outcome instanceof Error) waiter.reject(outcome);
      else if (outcome.has(waiter.task)) waiter.resolve(outcome.get(waiter.task)!);
      else waiters.push(waiter);
    }
  }
}
