import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Access, Environment, Launch } from '@repoyoke/core';
import { homeFolder } from './places.ts';

/** What a CLI needs to reach its model. `secrets` are files and folders that it may read, and its commands may not. */
export interface Needs extends Partial<Omit<Access, 'fetchesPackages'>> {
  secrets?: string[];
}

/** JSON Schema properties for an agent that the user describes. */
export const ACCESS_OPTIONS = {
  hosts: texts(
    'The hosts that the agent must reach: `name`, `*.name` or `name:port`. Without any it may reach public ones.',
  ),
  login: texts('The secret variables that the agent logs in with.'),
  stateFolders: texts('Folders outside the task that the agent must write. `~` is your home.'),
};

function texts(description: string): object {
  return { description, type: 'array', items: { type: 'string', minLength: 1 } };
}

export function joinNeeds(...all: Needs[]): Needs {
  const keys = ['stateFolders', 'readable', 'hosts', 'login', 'secrets'] as const;
  const named = keys.filter((key) => all.some((needs) => needs[key]));
  return Object.fromEntries(named.map((key) => [key, [...new Set(all.flatMap((needs) => needs[key] ?? []))]]));
}

export function withNeeds(launch: Launch, needs: Needs): Launch {
  const { secrets = [], readable = [], ...access } = joinNeeds(launch, needs);
  return { ...launch, ...access, readable: [...readable, ...secrets] };
}

/** `name:port` of each text that is a web address. */
export function hostsOf(...addresses: unknown[]): string[] {
  return addresses.flatMap((address) => {
    if (typeof address !== 'string' || !/^(http|ws)s?:/.test(address) || !URL.canParse(address)) return [];
    const { hostname, port, protocol } = new URL(address);
    return `${hostname}:${port || (protocol.endsWith('s:') ? 443 : 80)}`;
  });
}

/** The clouds that serve models under a login of their own. */
export const CLOUDS = {
  aws: (env: Environment): Needs => ({
    hosts: ['*.amazonaws.com', ...hostsOf(env.AWS_ENDPOINT_URL_BEDROCK_RUNTIME)],
    login: ['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY', 'AWS_SESSION_TOKEN', 'AWS_BEARER_TOKEN_BEDROCK'],
    stateFolders: present(homeFolder(env, '.aws/sso/cache')),
    secrets: present(homeFolder(env, '.aws'), env.AWS_CONFIG_FILE, env.AWS_SHARED_CREDENTIALS_FILE),
  }),
  google: (env: Environment): Needs => ({
    hosts: ['*.googleapis.com'],
    login: ['GOOGLE_APPLICATION_CREDENTIALS', 'GOOGLE_API_KEY'],
    secrets: present(
      env.GOOGLE_APPLICATION_CREDENTIALS ||
        join(env.CLOUDSDK_CONFIG || homeFolder(env, '.config/gcloud'), 'application_default_credentials.json'),
    ),
  }),
  azure: (): Needs => ({
    hosts: ['*.azure.com', 'login.microsoftonline.com'],
    login: ['AZURE_API_KEY', 'AZURE_CLIENT_SECRET'],
  }),
};

export function present(...paths: (string | undefined)[]): string[] {
  return paths.filter((path): path is string => !!path && existsSync(path));
}
