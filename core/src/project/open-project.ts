import type { Config, RepoConfig } from '../contract/config.ts';
import type { Plugin } from '../contract/plugin.ts';
import type { Project, ProjectOptions } from '../contract/project.ts';
import { RepoyokeError } from '../errors.ts';
import { createRuntime, type Runtime } from './create-runtime.ts';
import { mapConcurrently } from '../support/concurrency.ts';

/** Reads the config and applies the plugins. Core has no plugins of its own: the caller brings the built-ins. */
export async function openProjectWith(builtins: Plugin[], options: ProjectOptions = {}): Promise<Project> {
  const { checkProjectOptions, withCheckedCalls } = await import('./library-calls.ts');
  await checkProjectOptions(options);
  return withCheckedCalls(projectOf(await createRuntime(builtins, options)));
}

/** Each method loads its code when first called, so that a command starts with no more than it needs. */
export function projectOf(runtime: Runtime): Project {
  const operations = () => import('./step-commands.ts');
  const status = () => import('../inspect/status.ts');
  return {
    config: configSeenFromHere(runtime),
    currentTask: runtime.currentTask,
    taskId: (id) => id ?? runtime.currentTask ?? missingTask(),

    run: async (id, options) => (await operations()).run(runtime, id, options),
    resume: async (id, options = {}) => (await operations()).resume(runtime, id, options),
    prepare: async (...args) => (await operations()).prepare(runtime, ...args),
    add: async (...args) => (await operations()).add(runtime, ...args),
    agent: async (...args) => (await operations()).agent(runtime, ...args),
    check: async (id) => (await operations()).check(runtime, id),
    accept: async (...args) => (await operations()).accept(runtime, ...args),
    revert: async (...args) => (await operations()).revert(runtime, ...args),
    commit: async (...args) => (await operations()).commit(runtime, ...args),
    sync: async (id) => (await operations()).sync(runtime, id),
    merge: async (...args) => (await operations()).merge(runtime, ...args),
    remove: async (...args) => (await operations()).remove(runtime, ...args),
    release: async (...args) => (await operations()).release(runtime, ...args),
    restore: async (...args) => (await operations()).restore(runtime, ...args),
    prune: async (options) => (await operations()).prune(runtime, options),
    batch: async (...args) => (await operations()).batch(runtime, ...args),
    trial: async (...args) => (await operations()).trial(runtime, ...args),
    withCheckedTask: async (id, action) => (await operations()).withCheckedTask(runtime, id, action),

    status: async (...args) => (await status()).taskStatus(runtime, ...args),
    list: async (options) => (await status()).listTasks(runtime, options),
    diff: async (...args) => (await import('../inspect/diff.ts')).taskDiff(runtime, ...args),
    doctor: async () => (await import('../inspect/doctor.ts')).doctor(runtime),
    plugins: () => structuredClone(runtime.reports),
    async sources() {
      const { inspectRepo } = await import('../worktree/source-repo.ts');
      const { config, store } = runtime;
      store.claim(config.project.source);
      return mapConcurrently([...config.repos, config.project], (repo) => inspectRepo(runtime, repo));
    },
    async task(id) {
      const { OpenTask } = await import('../task/open-task.ts');
      return new OpenTask(runtime, runtime.store.require(id));
    },
  };
}

/** Inside a task, each repo's `path` is its worktree there. */
function configSeenFromHere({ config, store, currentTask }: Runtime): Config {
  const repos = (currentTask && store.peek(currentTask)?.repos) || [];
  const seen = (repo: RepoConfig): RepoConfig => ({
    ...repo,
    path: repos.find(({ name }) => name === repo.name)?.path ?? repo.path,
  });
  return { ...config, project: seen(config.project), repos: config.repos.map(seen) };
}

function missingTask(): never {
  throw new RepoyokeError('usage', 'Which task? Name one, or run this inside its folder.', {
    hints: ['repoyoke status'],
  });
}
