import { chooseProducts } from '../config/resolve.ts';
import { throwProblems } from '../config/validate.ts';
import type { BatchTask } from '../contract/project.ts';
import { asRepoyokeError } from '../errors.ts';
import type { Runtime } from '../runtime.ts';
import { taskIdProblem } from '../store/store.ts';
import { cutShort, didYouMean } from '../support/text.ts';
import { chooseProvider } from '../task/provider.ts';
import { checkRun } from '../task/request.ts';

export const MOST_TASKS = 1000;

export interface PlannedTask extends BatchTask {
  provider: string;
  needs: string[];
}

/** Checks the whole list before anything starts, and reports all that is wrong with it. */
export async function planBatch(runtime: Runtime, tasks: BatchTask[]): Promise<PlannedTask[]> {
  if (tasks.length > MOST_TASKS) throwProblems([`A batch takes at most ${MOST_TASKS} tasks.`], ['Split it.']);
  const ids = tasks.map(({ id }) => id);
  const needsFallback = tasks.some(({ provider }) => !provider);
  const fallback = runtime.config.provider ?? (needsFallback ? await chooseProvider(runtime, null) : '');
  const planned = tasks.map((task) => ({ ...task, provider: task.provider ?? fallback, needs: task.needs ?? [] }));

  const problems: string[] = [];
  for (const [position, task] of planned.entries()) {
    const found = [taskIdProblem(task.id), ids.indexOf(task.id) < position && 'this id is used twice.'];
    for (const need of task.needs)
      if (!ids.includes(need)) found.push(`it needs "${need}", which is not in the batch.${didYouMean(need, ids)}`);
    try {
      await checkRun(runtime, 'any', task);
      const kept = [runtime.config.project, ...chooseProducts(runtime.config, task.repos ?? null)].find(
        (repo) => repo.integration === 'branch',
      );
      const dependent = kept && planned.find(({ needs }) => needs.includes(task.id));
      if (dependent)
        found.push(`${dependent.id} needs it, but could not see its changes: ${kept.name} has integration: branch.`);
    } catch (error) {
      found.push(asRepoyokeError(error).message);
    }
    problems.push(...found.filter(Boolean).map((problem) => `${task.id}: ${problem}`));
  }
  const cycle = findCycle(planned);
  if (cycle) problems.push(`These tasks need each other: ${cutShort(cycle.join(' -> '), 300)}.`);
  throwProblems(problems, ['Nothing was started. Mend the list and run it again.']);
  return planned;
}

function findCycle(tasks: PlannedTask[]): string[] | undefined {
  const needs = new Map(tasks.map((task) => [task.id, task.needs]));
  const cleared = new Set<string>();
  const visit = (id: string, trail: string[]): string[] | undefined => {
    if (trail.includes(id)) return [...trail.slice(trail.indexOf(id)), id];
    if (cleared.has(id)) return undefined;
    for (const need of needs.get(id) ?? []) {
      const cycle = visit(need, [...trail, id]);
      if (cycle) return cycle;
    }
    cleared.add(id);
    return undefined;
  };
  return tasks.map(({ id }) => visit(id, [])).find(Boolean);
}
