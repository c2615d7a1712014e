import { join } from 'node:path';
import { messageOf, RepoyokeError } from '@repoyoke/core';
import type { Environment } from '@repoyoke/core';
import { isObject, readIfPresent } from '@repoyoke/core/helpers';
import { CLOUDS, hasFlag, homeFolder, hostsOf, joinNeeds, takeFlag } from '@repoyoke/provider-kit';
import type { Needs } from '@repoyoke/provider-kit';
import merge from 'deepmerge';
import { parse } from 'smol-toml';

interface Config {
  model_provider?: string;
  oss_provider?: string;
  openai_base_url?: string;
  chatgpt_base_url?: string;
  model_providers?: Record<string, { base_url?: string; env_key?: string; env_http_headers?: Record<string, string> }>;
  shell_environment_policy?: { exclude?: string[] };
}

const HOSTS = ['api.openai.com', 'chatgpt.com', 'auth.openai.com'];
const LOGIN = ['CODEX_API_KEY', 'CODEX_ACCESS_TOKEN', 'OPENAI_API_KEY'];
const LOCAL_SERVERS: Record<string, string> = { ollama: 'localhost:11434', lmstudio: 'localhost:1234' };

export function codexFolder(env: Environment): string {
  return env.CODEX_HOME || homeFolder(env, '.codex');
}

/** The machine's config, the user's, the chosen profile's and `-c`. A repository's is left out: an agent can write it. */
export function readConfig(args: string[], env: Environment): Config {
  const profiles = takeFlag(args, '--profile', '-p').values.map((name) => `${name}.config.toml`);
  const files = ['/etc/codex/config.toml', ...['config.toml', ...profiles].map((name) => join(codexFolder(env), name))];
  return merge.all([...files.map(readFile), ...takeFlag(args, '--config', '-c').values.map(readOverride)]);
}

export function needsOf(config: Config, args: string[], env: Environment): Needs {
  const local =
    hasFlag(args, '--oss') && (takeFlag(args, '--local-provider').values.at(-1) ?? config.oss_provider ?? 'ollama');
  const name = local || config.model_provider || 'openai';
  const { base_url, env_key, env_http_headers } = config.model_providers?.[name] ?? {};
  const addresses = [
    base_url,
    config.openai_base_url,
    config.chatgpt_base_url,
    env.OPENAI_BASE_URL,
    env.CODEX_OSS_BASE_URL,
  ];
  const headers = isObject(env_http_headers) ? Object.values(env_http_headers) : [];
  return joinNeeds(
    {
      hosts: [...HOSTS, ...hostsOf(...addresses), ...(LOCAL_SERVERS[name] ? [LOCAL_SERVERS[name]] : [])],
      login: [...LOGIN, ...(env_key ? [env_key] : []), ...headers],
    },
    name === 'amazon-bedrock' ? CLOUDS.aws(env) : {},
  );
}

function readFile(file: string): object {
  try {
    return parse(readIfPresent(file) ?? '');
  } catch (error) {
    // The rest of the message quotes the file, which may hold a key.
    throw new RepoyokeError('config', `Cannot read ${file}: ${messageOf(error).split('\n')[0]}`, {
      hints: ['Make it valid TOML, then resume the task.'],
    });
  }
}

/** Codex takes a value that is not TOML as text. */
function readOverride(override: string): object {
  for (const line of [override, override.replace(/(?<==).*/s, (value) => JSON.stringify(value))]) {
    try {
      return parse(line);
    } catch {
      continue;
    }
  }
  return {};
}
