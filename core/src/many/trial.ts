import { chooseProducts } from '../config/resolve.ts';
import type { BatchReport, TrialOptions } from '../contract/project.ts';
import { asRepoyokeError, RepoyokeError } from '../errors.ts';
import { run } from '../run.ts';
import type { Runtime } from '../runtime.ts';
import { currentBase } from '../steps/prepare/starting-point.ts';
import type { Store } from '../store/store.ts';
import { mapConcurrently } from '../support/concurrency.ts';
import { changesStorage } from '../task/changes.ts';
import { checkRun } from '../task/request.ts';
import { inspectRepos } from '../worktree/source-repo.ts';
import { summarise } from './batch.ts';

/** One ordinary task per provider, all from the same commits, each stopped before it would land. */
export async function runTrial(
  runtime: Runtime,
  id: string,
  { providers = [], ...options }: Partial<TrialOptions>,
): Promise<BatchReport> {
  if (new Set(providers).size < Math.max(providers.length, 2)) {
    throw new RepoyokeError('usage', 'A trial needs two or more different providers.', {
      hints: [`repoyoke trial ${id} --provider <a> --provider <b> --prompt <text>`],
    });
  }
  const entrants = providers.map((provider) => ({
    task: `${id}-${provider.replaceAll(/[^\w-]+/g, '-')}`,
    request: { ...options, provider, merge: false },
  }));
  for (const { task, request } of entrants) await checkRun(runtime, task, request);
  const earlier = entrants.map(({ task }) => task).filter((task) => holdsChanges(runtime.store, task));
  if (earlier.length > 0 && !options.resetWorktree) {
    throw new RepoyokeError('refused', `An earlier trial left work in ${earlier.join(', ')}. Nothing was changed.`, {
      reason: 'holds-work',
      hints: ['repoyoke status', 'Merge the one that you want, or give --reset-worktree to try again.'],
    });
  }
  const configs = [...chooseProducts(runtime.config, options.repos ?? null), runtime.config.project];
  const repos = await inspectRepos(runtime, configs, options.onto);
  const warn = (text: string): void => runtime.emit({ type: 'warning', text });
  const startFrom = new Map(
    await mapConcurrently(repos, async (repo) => [repo.name, await currentBase(repo, warn)] as const),
  );

  const outcomes = await Promise.all(
    entrants.map(async ({ task, request }) => {
      runtime.emit({ type: 'task', task, state: 'running' });
      const outcome = await run(runtime, task, request, { startFrom }).catch(asRepoyokeError);
      runtime.emit({
        type: 'task',
        task,
        state: outcome instanceof Error ? (outcome.report?.state ?? 'failed') : outcome.state,
      });
      return outcome;
    }),
  );
  return summarise(outcomes.map((outcome, position) => [entrants[position]!.task, outcome]));
}

function holdsChanges(store: Store, id: string): boolean {
  const record = store.read(id);
  return Boolean(record?.step && !record.released && changesStorage(store, id).read()?.length);
}
