import { isDeepStrictEqual } from 'node:util';
import { chooseProducts, PROJECT } from './config/resolve.ts';
import type { PrepareOptions, StartRequest } from './contract/project.ts';
import type { TaskReport } from './contract/report.ts';
import { RepoyokeError } from './errors.ts';
import type { Runtime } from './runtime.ts';
import { prepare } from './steps/prepare/prepare.ts';
import { assessTask, describeWork } from './steps/remove/loss-check.ts';
import { removeTask } from './steps/remove/remove.ts';
import { withDefaults } from './store/record.ts';
import { checkTaskId } from './store/store.ts';
import { hasLanded } from './task/lifecycle.ts';
import { openTask, openTaskToGiveUp, withTaskLock, workOn } from './task/locked-task.ts';
import { OpenTask } from './task/open-task.ts';
import { rememberPlugins } from './task/request.ts';

export interface StartOptions extends PrepareOptions {
  /** Refuses an existing task that holds work, where `prepare` would leave it be. */
  mustBeUnused: boolean;
  /** Writes the request to the task, so that a crash at any later moment leaves a task that `resume` can finish. */
  beforeFirstSave?(task: OpenTask): void;
}

/** The `prepare` command. */
export function prepareTask(runtime: Runtime, id: string, options: PrepareOptions): Promise<TaskReport> {
  return startTask(runtime, id, { ...options, mustBeUnused: false }, prepare);
}

/** Like `changeTask`, for the commands that may create the task or start it afresh. */
export async function startTask(
  runtime: Runtime,
  id: string,
  options: StartOptions,
  action: (task: OpenTask) => Promise<void>,
): Promise<TaskReport> {
  const { config, store } = runtime;
  checkTaskId(id);
  const products = options.repos ? chooseProducts(config, options.repos).map(({ name }) => name) : null;

  const request = checkStart(runtime, options);

  await runtime.hooks.beforeStart.promise({ id });
  return withTaskLock(runtime, id, async () => {
    const earlier = store.read(id);
    if (earlier && earlier.step !== null) {
      const task = await (options.resetWorktree || earlier.released ? openTaskToGiveUp : openTask)(runtime, earlier);
      let reused = false;
      const report = await workOn(task, async () => {
        if (await clearForFreshStart(task, options)) return;
        reused = true;
        refuseOtherProducts(task, products);
        refuseOtherStart(task, request);
        task.record.start.reference = request.reference ?? task.record.start.reference;
        rememberPlugins(task);
        options.beforeFirstSave?.(task);
        await action(task);
      });
      if (reused) return report;
    }
    store.archive(id);
    const start = {
      id,
      products,
      start: request,
      made_by_run: options.mustBeUnused,
      config_file: config.file,
      flat: config.repos.length === 0,
      records_folder: config.records,
    };
    const task = new OpenTask(runtime, withDefaults({ ...start, plugin_flags: runtime.flags }));
    task.predecessor = earlier;
    options.beforeFirstSave?.(task);
    return workOn(task, action);
  });
}

function checkStart({ config }: Runtime, { repos, branch, onto, from, reference }: PrepareOptions): StartRequest {
  const named = Object.keys({ ...branch, ...onto, ...from });
  chooseProducts(config, named);
  const absent = named.find((name) => name !== PROJECT && repos && !repos.includes(name));
  if (absent) throw new RepoyokeError('usage', `${absent} is not among --repos.`, { hints: ['Add it there.'] });
  if (reference !== undefined && !/^\S.*$/.test(reference))
    throw new RepoyokeError('usage', 'The reference must be one line.', { hints: ['Give one such as ABC-123.'] });
  return { branch, onto, from, reference };
}

function refuseOtherStart({ id, record }: OpenTask, wanted: StartRequest): void {
  const other = (['branch', 'onto', 'from'] as const).find(
    (key) => wanted[key] && !isDeepStrictEqual(wanted[key], record.start[key]),
  );
  if (!other) return;
  throw new RepoyokeError('usage', `${id} was prepared without this --${other}, and keeps its branches.`, {
    hints: ['Start afresh with --reset-worktree.'],
  });
}

/** True when the earlier task is gone, false when it can go on. */
async function clearForFreshStart(task: OpenTask, { resetWorktree, mustBeUnused }: StartOptions): Promise<boolean> {
  const { id, record } = task;
  if (resetWorktree || record.released) {
    await removeTask(task, { force: true, keepBranches: false });
    return true;
  }
  if (!mustBeUnused && !record.removing) return false;
  const work = describeWork(await assessTask(task, { keepBranches: false }));
  if (work.length > 0 || (record.findings.length > 0 && record.unchecked_run)) {
    throw new RepoyokeError('refused', [`${id} already holds work, so nothing was changed.`, ...work].join('\n'), {
      reason: 'holds-work',
      hints: [`repoyoke resume ${id}`, `repoyoke run ${id} --reset-worktree --prompt <text>`],
    });
  }
  const spent = record.removing || hasLanded(record);
  // A new run gets today's bases and repos, not those of a run that came to nothing.
  const abandoned = record.made_by_run && record.step !== 'prepare';
  if (spent || abandoned) await removeTask(task, { force: false });
  return Boolean(spent) || abandoned;
}

function refuseOtherProducts({ id, products, repos }: OpenTask, wanted: string[] | null): void {
  const names = products.map(({ name }) => name);
  if (!wanted || repos.length === 0 || wanted.join() === names.join()) return;
  throw new RepoyokeError('usage', `${id} was prepared with ${names.join(', ') || 'no products'}, and keeps them.`, {
    hints: [`repoyoke add ${id} <repo>`, 'Or start afresh with --reset-worktree.'],
  });
}
