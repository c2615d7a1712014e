import { setMaxListeners } from 'node:events';
import { enclosingTask, userPath, workingFolder } from '../config/locate.ts';
import {
  checkConfig,
  checkResolvedRepos,
  CONFIG_HINTS,
  resolveConfig,
  type ConfigInput,
  type ConfigOrigin,
} from '../config/resolve.ts';
import { throwProblems } from '../config/validate.ts';
import type { Plugin } from '../contract/plugin.ts';
import type { CallOptions, ProjectOptions } from '../contract/project.ts';
import type { ProgressEvent } from '../contract/report.ts';
import { createGit } from '../git/runner.ts';
import { applyPlugins, type Services } from '../plugins/host.ts';
import { loadPlugins } from '../plugins/load.ts';
import { parsePluginFlag, type PluginRequest } from '../plugins/specs.ts';
import { scrubEnvironment } from '../process/environment.ts';
import type { Remembered, Runtime } from '../runtime.ts';
import { Store } from '../store/store.ts';
import { isObject } from '../support/is-object.ts';

export async function createRuntime(
  builtins: Plugin[],
  options: ProjectOptions,
  earlier?: Remembered & { store: Store },
): Promise<Runtime> {
  const env = scrubEnvironment(options.env ?? process.env);

  const cwd = workingFolder(options.cwd);
  const task = enclosingTask(cwd);
  const named = options.config ? userPath(options.config, cwd, env) : (earlier?.configFile ?? undefined);
  const fromCaller = callerRequests([...(earlier?.flags ?? []), ...(options.plugins ?? [])], cwd);
  const emit = (event: ProgressEvent): void => options.onProgress?.(event);
  const search = { cwd, env, emit, plugins: () => loadPlugins(builtins, fromCaller, env) };
  const { findProject } = await import('./find-project.ts');
  const { origin, found } = await findProject(search, task, named);
  const { top } = origin;

  const { input, problems } = await checkConfig(found);
  const remembered = callerRequests(found?.flags ?? [], cwd);
  const plugins = await loadPlugins(builtins, [...configRequests(input, origin), ...fromCaller, ...remembered], env);
  throwProblems([...problems, ...plugins.problems], CONFIG_HINTS);

  const debug = (text: string): void => emit({ type: 'debug', text });
  const withRepos = (repos: ConfigInput['repos'] = []): Pick<Runtime, 'config' | 'store'> => {
    const config = resolveConfig(input, repos, origin);
    // A task stays where it was made, even if the config has since named another base.
    const home = earlier?.store ?? (task?.owner.project === top ? task.store : undefined);
    if (home) config.worktree_base = home.base;
    for (const { plugin, options: given, source } of plugins.enabled) {
      if (source === 'built-in' && Object.keys(given).length > 0) config.plugins[plugin.name] = given;
    }
    for (const { name, source } of plugins.disabled) if (source === 'built-in') config.plugins[name] = false;
    return { config, store: new Store(config.worktree_base) };
  };
  const services: Services = {
    ...withRepos(input.repos),
    env,
    emit,
    git: (folder, binding) => createGit({ cwd: folder, ...binding, env, debug }),
  };

  const host = await applyPlugins(plugins, services);
  if (host.hooks.resolveRepos.taps.length > 0) {
    const repos = await host.hooks.resolveRepos.promise(structuredClone(input.repos ?? []), { project: top });
    await checkResolvedRepos(repos);
    Object.assign(services, withRepos(repos));
  }
  const runtimeFor = (call: CallOptions): Runtime => ({
    ...services,
    ...host,
    currentTask: task?.store.base === services.store.base ? task.id : undefined,
    abort: call.signal,
    emit(event) {
      call.onProgress?.(event);
      if (event.type !== 'debug') host.hooks.progress.call(event);
    },
    isConfigNamed: options.config !== undefined,
    forCall: (own) => runtimeFor(combined(call, own)),
    reopen: (remembered) =>
      createRuntime(builtins, { ...options, ...call, cwd }, { ...remembered, store: services.store }),
  });
  return runtimeFor(combined(options, {}));
}

function combined(first: CallOptions, second: CallOptions): CallOptions {
  const signal = AbortSignal.any([first.signal, second.signal].filter((given) => given !== undefined));
  // Each running command of a batch listens.
  setMaxListeners(0, signal);
  return { signal, onProgress: (event) => [first, second].forEach(({ onProgress }) => onProgress?.(event)) };
}

function configRequests({ plugins }: ConfigInput, origin: ConfigOrigin): PluginRequest[] {
  return Object.entries(isObject(plugins) ? plugins : {}).map(([spec, options]) => ({
    spec,
    options: options !== false && (isObject(options) ? options : {}),
    origin: `${origin.file}: plugins.`,
    folder: origin.folder,
  }));
}

function callerRequests(plugins: NonNullable<ProjectOptions['plugins']>, folder: string): PluginRequest[] {
  return plugins.map((given) => {
    if (typeof given === 'string') return parsePluginFlag(given, folder);
    const [spec, options = {}] = Array.isArray(given) ? given : [given];
    return { spec: spec as Plugin, options: { ...options }, origin: 'plugin ', folder };
  });
}
