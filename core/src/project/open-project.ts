import { schemaProblems, type Schema } from '../config/validate.ts';
import type { Config, RepoConfig } from '../contract/config.ts';
import type { Plugin } from '../contract/plugin.ts';
import type { CallOptions, OperationReport, Project, ProjectOptions } from '../contract/project.ts';
import { RepoyokeError } from '../errors.ts';
import type { Runtime } from '../runtime.ts';
import { isObject } from '../support/is-object.ts';
import { createRuntime } from './create-runtime.ts';
import { only, text, type Operation } from './operation.ts';
import { OPERATIONS, type OperationMethods, type OperationName } from './operations.ts';

type AnyOperation = Operation<unknown[], object, unknown>;

const PROJECT_OPTIONS = only({
  options: only({ cwd: text, config: text, plugins: { type: 'array' }, env: { type: 'object' } }),
});

/** Reads the config and applies the plugins. Core has no plugins of its own: the caller brings the built-ins. */
export async function openProjectWith(builtins: Plugin[], options: ProjectOptions = {}): Promise<Project> {
  await checkCall('openProject', PROJECT_OPTIONS, {}, options);
  return projectOf(await createRuntime(builtins, options));
}

export function projectOf(runtime: Runtime): Project {
  const methods = describeOperations().map(({ name, parameters, schema }) => {
    async function method(...args: unknown[]): Promise<unknown> {
      const given = args.slice(0, parameters.length);
      const options = (args[parameters.length] ?? {}) as CallOptions;
      const byName = Object.fromEntries(parameters.map((parameter, at) => [parameter, given[at]]));
      const own = await checkCall(name, schema, byName, options);
      return (OPERATIONS[name as OperationName] as AnyOperation).run(runtime.forCall(options), own, given);
    }
    return [name, method];
  });
  return {
    ...(Object.fromEntries(methods) as OperationMethods),
    config: configSeenFromHere(runtime),
    currentTask: runtime.currentTask,
    taskId: (id) => id ?? runtime.currentTask ?? missingTask(),
    operations: () => structuredClone(describeOperations()),
    plugins: () => structuredClone(runtime.reports),
    sources: async () => (await import('../worktree/source-repo.ts')).sourceRepos(runtime),
    async task(id) {
      const { OpenTask } = await import('../task/open-task.ts');
      return new OpenTask(runtime, runtime.store.require(id)).view;
    },
    withCheckedTask: async (id, action) =>
      (await import('../steps/land/checked-task.ts')).withCheckedTask(runtime, id, action),
    attend: async (id, step, action) => (await import('../task/attend.ts')).attend(runtime, id, step, action),
  };
}

/** For the build to compile ahead. */
export function callSchemas(): Schema[] {
  return [PROJECT_OPTIONS, ...describeOperations().map(({ schema }) => schema)];
}

function describeOperations(): OperationReport[] {
  return (Object.entries(OPERATIONS) as [string, AnyOperation][]).map(
    ([name, { summary, parameters = [], options = {} }]) => {
      const fields = Object.fromEntries(parameters.map((field) => [field.title, field]));
      const names = Object.keys(fields);
      return { name, summary, parameters: names, schema: only({ ...fields, options: only(options) }, names) };
    },
  );
}

/**
 * Plain JavaScript has no compiler to catch `{ dry_run: true }`, which would otherwise land the task. Returns the
 * options that are the call's own.
 */
async function checkCall(name: string, schema: Schema, parameters: object, given: CallOptions): Promise<object> {
  const { signal, onProgress, ...rest } = given;
  const options = isObject(given)
    ? Object.fromEntries(Object.entries(rest).filter(([, value]) => value !== undefined))
    : given;
  const problems = await schemaProblems(schema, { ...parameters, options }, name);
  if (signal !== undefined && !(signal instanceof AbortSignal))
    problems.push('options.signal: must be an AbortSignal.');
  if (onProgress !== undefined && typeof onProgress !== 'function')
    problems.push('options.onProgress: must be a function.');
  if (problems.length === 0) return options;
  throw new RepoyokeError('usage', problems.join('\n'), {
    hints: ['Nothing was changed. The types in the repoyoke package list every option.'],
  });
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
