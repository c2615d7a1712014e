import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { inUserCheckout, userPath } from '../config/locate.ts';
import type { Environment } from '../contract/agent.ts';
import type { PluginOptions } from '../contract/config.ts';
import type { Plugin } from '../contract/plugin.ts';
import { messageOf, RepoyokeError } from '../errors.ts';
import { isObject } from '../support/is-object.ts';
import { didYouMean } from '../support/text.ts';

/** A plugin that the config, a flag or a library caller asks for. */
export interface PluginRequest {
  /** A built-in's name, a package, a path, or the plugin itself. */
  spec: string | Plugin;
  options: PluginOptions | false;
  /** Where it was asked for, for messages. */
  origin: string;
  /** Where a path or a package is looked up. */
  folder: string;
}

export function parsePluginFlag(flag: string, folder: string): PluginRequest {
  const [, spec = flag, json] = /^([^=]+)=(.*)$/s.exec(flag) ?? [];
  const origin = '--plugin ';
  if (json === undefined || (isPath(flag) && !/^\s*(\{|true$|false$)/.test(json))) {
    return { spec: flag, options: {}, origin, folder };
  }
  const hints = [`Write it as --plugin '${spec}={"key":"value"}', or --plugin ${spec}=false.`];
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch (error) {
    throw new RepoyokeError('usage', `The options of --plugin ${spec} are not JSON: ${messageOf(error)}`, { hints });
  }
  if (typeof value === 'boolean') return { spec, options: value && {}, origin, folder };
  if (!isObject(value))
    throw new RepoyokeError('usage', `The options of --plugin ${spec} must be an object.`, { hints });
  return { spec, options: value, origin, folder };
}

function isPath(spec: string): boolean {
  return /^(\.{1,2}\/|\/|~\/)|^[^@].*\.[cm]?js$/.test(spec);
}

/** A path is taken as it is. A package is looked up from `folder`, then from beside repoyoke itself. */
export async function findPluginFile(
  spec: string,
  { folder, options }: PluginRequest,
  { env, builtins }: { env: Environment; builtins: string[] },
): Promise<string> {
  if (isPath(spec)) {
    const path = inUserCheckout(userPath(spec, folder, env));
    if (existsSync(path)) return (await import('node:module')).createRequire(import.meta.url).resolve(path);
    // A later flag may yet switch it off.
    if (options === false || /^[./~]/.test(spec)) return path;
  }
  const { resolve } = await import('import-meta-resolve');
  for (const parent of [pathToFileURL(inUserCheckout(join(folder, '_'))).href, import.meta.url]) {
    try {
      const file = fileURLToPath(resolve(spec, parent));
      if (existsSync(file)) return file;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ERR_MODULE_NOT_FOUND') throw error;
    }
  }
  throw new Error(`no built-in plugin, installed package or file has this name.${didYouMean(spec, builtins)}`);
}
