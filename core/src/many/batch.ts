import { availableParallelism } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { BatchOptions, BatchReport, BatchTask, ResumeOptions } from '../contract/project.ts';
import type { TaskReport } from '../contract/report.ts';
import { asRepoyokeError, RepoyokeError } from '../errors.ts';
import { resume } from '../resume.ts';
import { run } from '../run.ts';
import type { Runtime } from '../runtime.ts';
import { changeTask } from '../task/locked-task.ts';
import { OpenTask } from '../task/open-task.ts';
import { reportOf } from '../task/report.ts';
import { planBatch, type PlannedTask } from './batch-plan.ts';
import { Queue } from './queue.ts';

const FIRST_BACKOFF_MS = 15_000;
const MOST_RATE_LIMITS = 6;
/** How long the queue waits for one more task that is still at work. */
const PATIENCE_MS = 600;
const POLL_MS = 25;

/** Runs each task once those that it needs have landed. Given the same list again, it goes on where it stopped. */
export async function runBatch(runtime: Runtime, tasks: BatchTask[], options: BatchOptions = {}): Promise<BatchReport> {
  const { jobs = availableParallelism(), backoffMs = FIRST_BACKOFF_MS, timeoutMs, attempts } = options;
  if (!Number.isInteger(jobs) || jobs < 1) {
    throw new RepoyokeError('usage', 'The number of jobs must be a whole number from 1 up.', {
      hints: ['Try --jobs 4.'],
    });
  }
  const planned = await planBatch(runtime, tasks);
  const waiting = new Set(planned);
  const running = new Set<Promise<void>>();
  const outcomes = new Map<string, TaskReport | RepoyokeError>();
  const rateLimits = new Map<string, number>();
  const pausedUntil = new Map<string, number>();
  const tell = (task: PlannedTask, state: string): void => runtime.emit({ type: 'task', task: task.id, state });
  const isDone = (id: string): boolean => (outcomes.get(id) as TaskReport | undefined)?.state === 'done';
  const pauseLeft = ({ provider }: PlannedTask): number => (pausedUntil.get(provider) ?? 0) - Date.now();

  /** A task that waits to land leaves its place to the next. */
  const atWork = new Set<string>();
  const queue = new Queue({
    order: planned.map(({ id }) => id),
    onWait: ({ id }) => atWork.delete(id),
    async beforeRetry({ id }) {
      while (atWork.size >= jobs) await sleep(POLL_MS);
      atWork.add(id);
    },
    async gather(count) {
      for (
        let seen = count(), since = Date.now();
        atWork.size > 0 && Date.now() - since < PATIENCE_MS;
        await sleep(POLL_MS)
      )
        if (count() > seen) [seen, since] = [count(), Date.now()];
    },
  });

  async function attempt(task: PlannedTask): Promise<void> {
    atWork.add(task.id);
    tell(task, 'running');
    const outcome = await advance(runtime, task, { timeoutMs, attempts }, queue).catch(asRepoyokeError);
    atWork.delete(task.id);
    const limits = rateLimits.get(task.id) ?? 0;
    if (outcome instanceof Error && outcome.reason === 'rate-limit' && limits < MOST_RATE_LIMITS) {
      rateLimits.set(task.id, limits + 1);
      pausedUntil.set(
        task.provider,
        Math.max(pausedUntil.get(task.provider) ?? 0, Date.now() + backoffMs * 2 ** limits),
      );
      waiting.add(task);
      return tell(task, 'backing off');
    }
    outcomes.set(task.id, outcome);
    tell(task, outcome instanceof Error ? (outcome.report?.state ?? 'failed') : outcome.state);
  }

  for (const task of planned) tell(task, 'waiting');
  for (;;) {
    const ready = runtime.abort?.aborted ? [] : [...waiting].filter(({ needs }) => needs.every(isDone));
    if (ready.length === 0 && running.size === 0) break;
    for (const task of ready
      .filter((candidate) => pauseLeft(candidate) <= 0)
      .slice(0, Math.max(0, jobs - atWork.size))) {
      waiting.delete(task);
      const job: Promise<void> = attempt(task).finally(() => running.delete(job));
      running.add(job);
    }
    // A place comes free, or a provider's pause ends, without any job ending.
    await sleep(POLL_MS);
  }

  const whyNot = ({ needs }: PlannedTask): string => {
    const missing = needs.filter((id) => !isDone(id));
    return missing.length > 0 ? `It needs ${missing.join(', ')}.` : 'The batch was interrupted.';
  };
  return summarise(planned.map((task) => [task.id, outcomes.get(task.id) ?? whyNot(task)]));
}

/** A text or an error without a report says why the task never started. */
export function summarise(outcomes: [id: string, outcome: TaskReport | RepoyokeError | string][]): BatchReport {
  const report: BatchReport = { tasks: [], skipped: [] };
  for (const [task, outcome] of outcomes) {
    if (typeof outcome === 'string') report.skipped.push({ task, reason: outcome });
    else if (!(outcome instanceof Error)) report.tasks.push(outcome);
    else if (outcome.report) report.tasks.push(outcome.report);
    else report.skipped.push({ task, reason: outcome.message });
  }
  return report;
}

/** A record with the same prompt is this batch's own, from an earlier invocation. */
async function advance(runtime: Runtime, task: PlannedTask, limits: ResumeOptions, queue: Queue): Promise<TaskReport> {
  const record = runtime.store.read(task.id);
  const isOurs = record && !record.released && new OpenTask(runtime, record).prompt === task.prompt;
  if (isOurs && record.step !== null) {
    const { provider, model, targets, allow, allowDependencies } = task;
    return changeTask(runtime, task.id, (open) => {
      // The list may have been mended since.
      open.record.targets = [];
      open.queue = queue;
      return resume(open, { provider, model, targets, allow, allowDependencies, ...limits });
    });
  }
  if (isOurs && record.repos.some(({ landed }) => landed)) return reportOf(runtime.store, record);
  return run(runtime, task.id, { ...task, ...limits }, { queue });
}
