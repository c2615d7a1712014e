import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Environment, Task } from '@repoyoke/core';
import { homeFolder, xdgFolder } from '@repoyoke/provider-kit';
import { isSecret, withoutLogins } from '../secrets.ts';

export interface SettingsFile {
  path: string;
  text: string;
}

/** A name and its value, as ini, TOML, YAML and properties files write them. */
const SETTING = /^\s*["']?([^\s="']+?)["']?(?:\s*=|:\s|\s)\s*["']?(.*?)["']?\s*$/;

/** A way to a proxy, which the sandbox's own replaces. */
const PROXY_SETTING = /^(https?[-_]?)?proxy$|^systemProp\.https?\.proxy/i;

/** Bundler names a login after its host. */
const LOGIN_SETTING = /username$|^BUNDLE_\w+__(COM|ORG|NET|IO|DEV)$/i;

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

export function withoutTokens(task: Task, { path, text }: SettingsFile): string {
  const plain = withoutLogins(text);
  if (path.endsWith('.xml')) return task.redact(plain.replaceAll(/<(servers|proxies)>.*?<\/\1>/gs, ''));
  // Bun keeps a scope's address and its token in one inline table.
  const lines = plain
    .replaceAll(/(?<=[{,])\s*(token|password|username)\s*=\s*"[^"]*"\s*,?/g, '')
    .replaceAll(/,\s*\}/g, ' }');
  const isKept = (line: string): boolean => {
    const [, name = '', value = line] = SETTING.exec(line.replace(/^\s*[#;]+/, '')) ?? [];
    return !PROXY_SETTING.test(name) && !LOGIN_SETTING.test(name) && !isSecret(task, name, value);
  };
  return lines.split('\n').filter(isKept).join('\n');
}

/** Fetching goes through the sandbox's proxy too. */
export function withoutProxies({ text }: SettingsFile): string {
  const lines = text.split('\n').filter((line) => !PROXY_SETTING.test(SETTING.exec(line)?.[1] ?? ''));
  return lines.join('\n');
}

/** The variables that settings refer to, such as `${NPM_TOKEN}`. */
export function variablesIn(files: SettingsFile[]): string[] {
  return files.flatMap(({ text }) => Array.from(text.matchAll(/\$\{?(?:env\.)?(\w+)/g), ([, name]) => name!));
}

/** The certificate authorities and the local package folders that settings name. */
export function pathsNamedIn(files: SettingsFile[]): string[] {
  const named =
    /^\s*(?:cafile|cainfo|cert|httpsCaFilePath|find-links|directory|local-registry)\s*[=:]\s*["']?(\/[^"'\n]+)/gm;
  return files.flatMap(({ text }) => Array.from(text.matchAll(named), ([, path]) => path!.trim()));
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
