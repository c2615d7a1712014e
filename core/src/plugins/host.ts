import { join } from 'node:path';
import type { Environment, ProviderOptions } from '../contract/agent.ts';
import type { CommandSpec, Config } from '../contract/config.ts';
import type { Git } from '../contract/git.ts';
import type { Hooks } from '../contract/hooks.ts';
import type { Plugin, PluginContext } from '../contract/plugin.ts';
import type { PluginReport } from '../contract/project.ts';
import type { ProgressEvent } from '../contract/report.ts';
import type { GitBinding } from '../git/runner.ts';
import { exec, findProgram } from '../process/exec.ts';
import type { Store } from '../store/store.ts';
import { trash } from '../store/trash.ts';
import { secretsIn } from '../support/known-secrets.ts';
import { redact } from '../support/redact.ts';
import { createHooks, tapFailure } from './hooks.ts';
import type { LoadedPlugin, PluginSet } from './load.ts';
import { unlessStalled } from './stalled.ts';

export interface PluginHost {
  hooks: Hooks;
  providers: LoadedPlugin[];
  reports: PluginReport[];
  /** The plugins that were given by flag, which a task remembers. */
  flags: string[];
  /** Every plugin's options, which may hold secrets. */
  pluginOptions: object[];
}

/** What plugins reach of the runtime. Its config is not ready until they have been applied. */
export interface Services {
  config: Config;
  env: Environment;
  store: Store;
  emit(event: ProgressEvent): void;
  git(cwd: string, binding?: Omit<GitBinding, 'cwd' | 'env' | 'debug'>): Git;
}

export async function applyPlugins({ enabled, disabled, flags }: PluginSet, services: Services): Promise<PluginHost> {
  const reports: PluginReport[] = [];
  let applying: PluginReport | undefined;
  const hooks = createHooks((hook, tapName) => {
    if (applying && !applying.taps.includes(hook)) applying.taps.push(hook);
    return applying?.name ?? tapName;
  });
  const others: Others = {
    pluginFiles: enabled.map(({ source }) => source).filter((source) => source.startsWith('/')),
    pluginCommands: enabled.flatMap(commandsOf),
  };

  for (const loaded of enabled) {
    const { plugin, source } = loaded;
    reports.push((applying = { name: plugin.name, enabled: true, source, provider: !!plugin.provider, taps: [] }));
    try {
      await unlessStalled(Promise.resolve(plugin.apply(hooks, createContext(loaded, others, services))));
    } catch (error) {
      throw tapFailure(plugin.name, 'apply', error);
    }
  }
  applying = undefined;
  reports.push(...disabled.map((plugin) => ({ ...plugin, enabled: false, provider: false, taps: [] })));
  const pluginOptions = enabled.map(({ options }) => options);
  return { hooks, pluginOptions, providers: enabled.filter(({ plugin }) => plugin.provider), reports, flags };
}

/** For listing the built-ins' commands where there is no project. Nothing else may be called on them. */
export async function hooksWithoutProject(builtins: Plugin[]): Promise<Hooks> {
  const enabled = builtins.map((plugin) => ({ plugin, options: {}, source: 'built-in' }));
  return (await applyPlugins({ enabled, disabled: [], flags: [], problems: [] }, { env: {} } as Services)).hooks;
}

/** What a plugin is told of the others. */
type Others = Pick<PluginContext, 'pluginFiles' | 'pluginCommands'>;

function commandsOf({ plugin, options }: LoadedPlugin): CommandSpec[] {
  const { command = plugin.provider?.command, args = [] } = options as ProviderOptions;
  return [...(plugin.provider && command ? [[command, ...args]] : []), ...(plugin.commands?.(options) ?? [])];
}

function createContext({ plugin, options }: LoadedPlugin, others: Others, services: Services): PluginContext {
  const { env, emit } = services;
  const hide = (text: string): string => redact(text, secretsIn([env, options]));
  return {
    options: Object.freeze(options),
    get config() {
      return services.config;
    },
    get dataFolder() {
      return join(services.store.root, 'plugins', encodeURIComponent(plugin.name));
    },
    env,
    ...others,
    git: (folder) => services.git(folder),
    exec: (command, args, settings) => exec(command, args, { ...settings, env: { ...env, ...settings?.env } }),
    which: (command) => findProgram(command, env),
    trash: (path) => trash(services.store, path),
    warn: (text) => emit({ type: 'warning', text: hide(text) }),
    debug: (text) => emit({ type: 'debug', text: `${plugin.name}: ${hide(text)}` }),
  };
}
