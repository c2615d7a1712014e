import { dirname, join } from 'node:path';
import type { Environment } from '@repoyoke/core';
import { isInside, isObject, parseJson, readIfPresent, userPath } from '@repoyoke/core/helpers';
import { CLOUDS, homeFolder, hostsOf, joinNeeds, present, xdgFolder } from '@repoyoke/provider-kit';
import type { CliRun, Needs } from '@repoyoke/provider-kit';
import merge from 'deepmerge';

interface Provider {
  api?: string;
  env?: string[];
  options?: { baseURL?: string };
}

interface Config {
  model?: string;
  small_model?: string;
  agent?: Record<string, { model?: string }>;
  provider?: Record<string, Provider>;
}

const OWN: Needs = { hosts: ['opencode.ai', 'models.opencode.ai'] };

/** Providers whose hosts opencode's catalogue leaves to their libraries. */
const BUILT_IN: Record<string, (env: Environment) => Needs> = {
  opencode: () => ({ ...OWN, login: ['OPENCODE_API_KEY'] }),
  anthropic: (env) => ({
    hosts: ['api.anthropic.com', ...hostsOf(env.ANTHROPIC_BASE_URL)],
    login: ['ANTHROPIC_API_KEY'],
  }),
  openai: (env) => ({
    hosts: ['api.openai.com', 'auth.openai.com', 'chatgpt.com', ...hostsOf(env.OPENAI_BASE_URL)],
    login: ['OPENAI_API_KEY'],
  }),
  google: () => ({
    hosts: ['generativelanguage.googleapis.com'],
    login: ['GOOGLE_GENERATIVE_AI_API_KEY', 'GEMINI_API_KEY', 'GOOGLE_API_KEY'],
  }),
  openrouter: () => ({ hosts: ['openrouter.ai'], login: ['OPENROUTER_API_KEY'] }),
  'github-copilot': () => ({ hosts: ['*.githubcopilot.com', 'api.github.com'] }),
  'amazon-bedrock': CLOUDS.aws,
  'google-vertex': CLOUDS.google,
  'google-vertex-anthropic': CLOUDS.google,
  azure: CLOUDS.azure,
};

export function configFolders(env: Environment): string[] {
  return [xdgFolder(env, 'CONFIG', 'opencode'), ...present(homeFolder(env, '.opencode'), env.OPENCODE_CONFIG_DIR)];
}

/** The project's config is read from the user's checkout: through the worktree's, an agent could name its own needs. */
function configFiles({ env, root }: CliRun): string[] {
  const folders = [...configFolders(env), root.source, join(root.source, '.opencode')];
  const files = folders.flatMap((folder) =>
    ['config.json', 'opencode.json', 'opencode.jsonc'].map((name) => join(folder, name)),
  );
  return present(...files.filter((file) => file !== join(root.source, 'config.json')), env.OPENCODE_CONFIG);
}

/** The hosts and logins of the providers that the run may use. If the hosts of one are unknown, it names none. */
export function needsOf(run: CliRun): Needs {
  const { env } = run;
  const sources = configFiles(run).map((file) => readConfig(readIfPresent(file), dirname(file)));
  const config = merge.all<Config>([...sources, readConfig(env.OPENCODE_CONFIG_CONTENT, run.root.source)]);
  const catalogue = readObject(readIfPresent(xdgFolder(env, 'CACHE', 'opencode/models.json'))) as Record<
    string,
    Provider
  >;
  const each = providersInUse(config, catalogue, run).map((id) =>
    needsOfProvider(id, { ...catalogue[id], ...config.provider?.[id] }, env),
  );
  // opencode does not start if a file that its config refers to is missing.
  const files = referredTo('file', config).map((path) => userPath(path, '/', env));
  const secrets = present(...configFiles(run), ...files).filter(
    (file) => !isInside(file, run.root.source) || isInside(homeFolder(env), run.root.source),
  );
  const needs = joinNeeds(OWN, ...each, { secrets });
  return each.every(({ hosts }) => hosts?.length) ? needs : { ...needs, hosts: undefined };
}

/** With no model named, opencode chooses among all that are set up. */
function providersInUse(config: Config, catalogue: Record<string, Provider>, { model, env }: CliRun): string[] {
  const main = model ?? config.model;
  const models = [main, config.small_model, ...Object.values(config.agent ?? {}).map((agent) => agent?.model)];
  const named = models.flatMap((name) => (typeof name === 'string' ? name.split('/', 1) : []));
  if (main) return named;
  const loggedIn = Object.keys(readObject(readIfPresent(xdgFolder(env, 'DATA', 'opencode/auth.json'))));
  // A variable such as GITHUB_TOKEN is mostly there for something else.
  const hasKey = (id: string): boolean =>
    [...(catalogue[id]?.env ?? []), ...(BUILT_IN[id]?.(env).login ?? [])].some(
      (name) => name.endsWith('_API_KEY') && env[name],
    );
  return [
    ...named,
    ...Object.keys(config.provider ?? {}),
    ...loggedIn,
    ...Object.keys({ ...BUILT_IN, ...catalogue }).filter(hasKey),
  ];
}

function needsOfProvider(id: string, provider: Provider, env: Environment): Needs {
  const address = (provider.options?.baseURL ?? provider.api)?.replaceAll(
    /\{env:(\w+)\}/g,
    (_, name: string) => env[name] ?? '',
  );
  return joinNeeds(BUILT_IN[id]?.(env) ?? {}, {
    hosts: address?.includes('{') ? [] : hostsOf(address),
    login: [...(provider.env ?? []), ...referredTo('env', provider)],
  });
}

/** The names in each `{env:…}` or `{file:…}`. */
function referredTo(kind: 'env' | 'file', config: object): string[] {
  return Array.from(JSON.stringify(config).matchAll(new RegExp(`\\{${kind}:([^}]+)\\}`, 'g')), ([, name]) => name!);
}

/** A relative `{file:…}` starts at the config's own folder. */
function readConfig(text: string | undefined, folder: string): Config {
  return readObject(text?.replaceAll(/\{file:(?![~/])/g, () => `{file:${JSON.stringify(folder).slice(1, -1)}/`));
}

/** opencode itself says what is wrong with a broken file. */
function readObject(text = ''): object {
  try {
    const value = parseJson(text);
    return isObject(value) ? value : {};
  } catch {
    return {};
  }
}
