import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Environment, Task } from '@repoyoke/core';
import { homeFolder, xdgFolder } from './places.ts';

export interface SettingsFile {
  path: string;
  text: string;
}

/** The user's and the machine's settings for package managers and build tools. */
export function userSettings(env: Environment): SettingsFile[] {
  const config = (path: string): string => xdgFolder(env, 'CONFIG', path);
  const cargo = env.CARGO_HOME || homeFolder(env, '.cargo');
  return readAll([
    ...['.npmrc', '.yarnrc', '.yarnrc.yml', '.bunfig.toml', '.gemrc', '.bundle/config'].map((name) =>
      homeFolder(env, name),
    ),
    ...['.pip/pip.conf', '.m2/settings.xml', '.m2/toolchains.xml'].map((name) => homeFolder(env, name)),
    ...['pnpm/rc', 'pnpm/config.yaml', 'pip/pip.conf', 'uv/uv.toml', 'pypoetry/config.toml', 'go/env'].map(config),
    config('mise/config.toml'),
    ...['config.toml', 'config'].map((name) => join(cargo, name)),
    join(env.GRADLE_USER_HOME || homeFolder(env, '.gradle'), 'gradle.properties'),
    ...['npm_config_userconfig', 'npm_config_globalconfig'].map((name) => env[name] ?? env[name.toUpperCase()]),
    env.PIP_CONFIG_FILE,
    env.UV_CONFIG_FILE,
    join(dirname(dirname(process.execPath)), 'etc/npmrc'),
    ...['npmrc', 'pip.conf', 'uv/uv.toml'].map((name) => join('/etc', name)),
  ]);
}

/** The files that hold nothing but logins for registries. */
export function userLogins(env: Environment): SettingsFile[] {
  const cargo = env.CARGO_HOME || homeFolder(env, '.cargo');
  return readAll([
    ...['credentials.toml', 'credentials'].map((name) => join(cargo, name)),
    ...['pnpm/auth.ini', 'pypoetry/auth.toml'].map((name) => xdgFolder(env, 'CONFIG', name)),
    xdgFolder(env, 'DATA', 'uv/credentials/credentials.toml'),
    env.NETRC || homeFolder(env, '.netrc'),
  ]);
}

/** The same kind of settings in the user's checkouts, which no task can change. */
export function projectSettings(task: Task): SettingsFile[] {
  const names = ['.npmrc', '.yarnrc', '.yarnrc.yml', 'bunfig.toml', 'uv.toml', 'pip.conf', '.cargo/config.toml'];
  return readAll(task.repos.flatMap(({ source }) => names.map((name) => join(source, name))));
}

function readAll(paths: (string | undefined)[]): SettingsFile[] {
  return [...new Set(paths)].flatMap((path) => {
    try {
      return path?.startsWith('/') && !path.startsWith('/dev/') ? [{ path, text: readFileSync(path, 'utf8') }] : [];
    } catch {
      // What the user's tools cannot read, they do without.
      return [];
    }
  });
}
