import type { ConfineRequest, Environment, GitConfigEntry } from '@repoyoke/core';
import { homeFolder, userLogins, xdgFolder } from '@repoyoke/provider-kit';
import type { SettingsFile } from '@repoyoke/provider-kit';
import type { Grants } from '../grants.ts';
import { configWithoutLogins } from './git-config.ts';
import { withoutProxies, withoutTokens } from './package-settings.ts';
import { statOf } from './view.ts';

export interface ShownSettings {
  files: SettingsFile[];
  env: Environment;
}

/** The user's settings for git and the package managers, as a command is to find them. */
export function shownSettings(
  request: ConfineRequest,
  grants: Grants,
  git: GitConfigEntry[],
  pnpmStore: string,
): ShownSettings {
  const { task, fetchesPackages } = request;
  const { env, settings } = grants;
  const texts = new Map(
    fetchesPackages
      ? [...settings, ...userLogins(env)].map((file) => [file.path, withoutProxies(file)])
      : settings.map((file) => [file.path, withoutTokens(task, file)]),
  );
  texts.set(homeFolder(env, '.gitconfig'), configWithoutLogins(task, git, 'global'));
  const system = env.GIT_CONFIG_SYSTEM || '/etc/gitconfig';
  if (statOf(system)?.isFile()) texts.set(system, configWithoutLogins(task, git, 'system'));
  // Unless it is named, pnpm moves its store into the project, since it cannot link from one mount to another.
  const pnpm = xdgFolder(env, 'CONFIG', 'pnpm/rc');
  texts.set(pnpm, `${texts.get(pnpm) ?? ''}\nstore-dir=${pnpmStore}\n`);
  // What the user has granted by name is shown as it is.
  for (const path of [...grants.readable, ...grants.writable]) texts.delete(path);
  return {
    files: Array.from(texts, ([path, text]) => ({ path, text })),
    // A new home would make npm look for a newer self in every command.
    env: { GIT_CONFIG_GLOBAL: undefined, pnpm_config_store_dir: pnpmStore, npm_config_update_notifier: 'false' },
  };
}
