import { existsSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { schemaProblems, type Schema } from '../config/validate.ts';
import type { Environment } from '../contract/agent.ts';
import type { PluginOptions } from '../contract/config.ts';
import { API_VERSION, type Plugin } from '../contract/plugin.ts';
import { messageOf } from '../errors.ts';
import { isObject } from '../support/is-object.ts';
import { findPluginFile, type PluginRequest } from './specs.ts';

export interface LoadedPlugin {
  plugin: Plugin;
  options: PluginOptions;
  /** `built-in`, `library`, or a file. */
  source: string;
}

export interface PluginSet {
  enabled: LoadedPlugin[];
  disabled: { name: string; source: string }[];
  /** The flags that added or configured a plugin, spelled so that they work from any folder. */
  flags: string[];
  problems: string[];
}

interface Choice {
  /** Undefined until its file is imported. */
  plugin?: Plugin;
  source: string;
  options: PluginOptions;
  enabled: boolean;
  where: string;
  flagOptions?: PluginOptions;
}

const PROVIDER_OPTIONS = {
  command: { type: 'string', minLength: 1, description: 'The program to start.' },
  args: { type: 'array', items: { type: 'string' }, description: 'Arguments that come before the grants.' },
  env: { type: 'object', additionalProperties: { type: 'string' }, description: 'Variables for the agent.' },
  model: { type: 'string', minLength: 1, description: 'The model, unless `--model` names one.' },
};

export function optionsSchemaOf({ optionsSchema, provider }: Plugin): Schema {
  const schema: Schema = optionsSchema ?? { type: 'object', additionalProperties: false };
  return provider ? { ...schema, properties: { ...PROVIDER_OPTIONS, ...(schema.properties as object) } } : schema;
}

/** Resolves, imports and validates. Nothing is applied here, so a problem stops the command before any plugin acts. */
export async function loadPlugins(builtins: Plugin[], requests: PluginRequest[], env: Environment): Promise<PluginSet> {
  const set: PluginSet = { enabled: [], disabled: [], flags: [], problems: [] };
  const choices = new Map<unknown, Choice>(
    builtins.map((plugin) => [
      plugin.name,
      { plugin, source: 'built-in', options: {}, enabled: true, where: plugin.name },
    ]),
  );

  for (const request of requests) {
    const { spec, options, origin } = request;
    const where = origin + (typeof spec === 'string' ? spec : spec?.name);
    try {
      const isFile = typeof spec === 'string' && !choices.has(spec);
      const key = isFile
        ? await findPluginFile(spec, request, { env, builtins: builtins.map(({ name }) => name) })
        : spec;
      const fresh = typeof key === 'string' ? { source: key } : { source: 'library', plugin: key };
      const earlier: Omit<Choice, 'enabled' | 'where'> = choices.get(key) ?? { ...fresh, options: {} };
      const flagOptions = origin.startsWith('--') ? { ...earlier.flagOptions, ...options } : undefined;
      choices.set(key, {
        ...earlier,
        options: { ...earlier.options, ...options },
        enabled: !!options,
        where,
        flagOptions,
      });
    } catch (error) {
      set.problems.push(`${where}: ${messageOf(error)}`);
    }
  }

  for (const { plugin: given, source, options, enabled, where, flagOptions } of choices.values()) {
    if (!enabled) {
      set.disabled.push({ name: given?.name ?? source, source });
      continue;
    }
    try {
      const plugin = checkShape(given ?? (await importPlugin(source)));
      const isValid = await enable(set, { plugin, options, source }, where);
      for (const made of (isValid && plugin.providers?.(options)) || [])
        await enable(set, { ...made, plugin: checkShape(made.plugin), source }, `${where}: ${made.plugin.name}`);
      if (flagOptions) set.flags.push(`${source === 'built-in' ? plugin.name : source}=${JSON.stringify(flagOptions)}`);
    } catch (error) {
      set.problems.push(`${where}: ${messageOf(error)}`);
    }
  }
  return set;
}

/** A provider takes the place of a built-in one with its name. Resolves with whether the options are valid. */
async function enable(set: PluginSet, loaded: LoadedPlugin, where: string): Promise<boolean> {
  const { plugin, options, source } = loaded;
  const twin = set.enabled.find((other) => other.plugin.name === plugin.name);
  if (twin && !(plugin.provider && twin.plugin.provider && twin.source === 'built-in'))
    throw new Error(`its name "${plugin.name}" is taken (${twin.source}). Rename it, or set the other to false.`);
  set.enabled = [...set.enabled.filter((other) => other !== twin), loaded];
  if (source === 'built-in' && Object.keys(options).length === 0) return true;
  const problems = await schemaProblems(optionsSchemaOf(plugin), options, where);
  set.problems.push(...problems);
  return problems.length === 0;
}

async function importPlugin(file: string): Promise<unknown> {
  if (!existsSync(file)) throw new Error(`there is no plugin at ${file}. To go on without it: --plugin ${file}=false`);
  try {
    const module = await import(pathToFileURL(file).href);
    return module.default?.default ?? module.default;
  } catch (error) {
    throw new Error(`${file} threw while it was loaded: ${messageOf(error)}`, { cause: error });
  }
}

function checkShape(plugin: unknown): Plugin {
  if (!isObject(plugin) || typeof plugin.apply !== 'function' || !/^[\w@][\w@./-]*$/.test(String(plugin.name ?? ''))) {
    throw new Error('it is not a plugin. Its default export must be { name, apiVersion, apply(hooks, context) }.');
  }
  if (plugin.apiVersion !== API_VERSION) {
    throw new Error(
      `plugin "${plugin.name}" has apiVersion ${plugin.apiVersion}, and this repoyoke has ${API_VERSION}.`,
    );
  }
  return plugin as unknown as Plugin;
}
