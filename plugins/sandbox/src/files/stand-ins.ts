import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { ConfineRequest, Environment } from '@repoyoke/core';
import { readIfPresent, settingOf, userPath } from '@repoyoke/core/helpers';
import { homeFolder, type SettingsFile, userLogins, xdgFolder } from '@repoyoke/provider-kit';
import type { Grants } from '../grants.ts';
import { withLazyFetch } from '../network/lazy-fetch.ts';
import { pnpmStore } from './caches.ts';
import { configWithoutLogins } from './git-config.ts';
import { showBorrowed, showSubmodules, standInForGit } from './git-folder.ts';
import { withoutProxies, withoutTokens } from './package-settings.ts';
import { statOf } from './view.ts';
import type { View } from './view.ts';

/** Gives a command a home, settings and git folders of its own, made in `folder`. Resolves with the variables for them. */
export async function addStandIns(
  view: View,
  request: ConfineRequest,
  grants: Grants,
  folder: string,
): Promise<Environment> {
  const { task, site } = request;
  const { env } = grants;
  const home = join(folder, 'home');
  mkdirSync(home);
  if (view.entries.get(grants.home)?.kind === 'private') view.entries.set(grants.home, { kind: 'write', from: home });

  let count = 0;
  function place({ path, text }: SettingsFile): void {
    if (view.shows(path) && text === readIfPresent(path)) return;
    // In the command's own home it is a plain file, also where the user's is a link.
    const isAtHome = path.startsWith(`${homeFolder(env)}/`);
    const plain = isAtHome ? join(grants.home, relative(homeFolder(env), path)) : undefined;
    const isPlain =
      plain && view.around(plain)?.path === grants.home && !view.shows(plain) && !crossesLink(view, plain);
    const copy = isPlain ? join(home, relative(grants.home, plain)) : join(folder, `settings-${count++}`);
    mkdirSync(dirname(copy), { recursive: true });
    writeFileSync(copy, text, { mode: 0o600 });
    if (!isPlain) view.set(path, { kind: 'read', from: copy });
  }

  // What the user has granted by name is shown as it is.
  const isGranted = ({ path }: SettingsFile): boolean => [...grants.readable, ...grants.writable].includes(path);
  for (const file of [...grants.settings, ...userLogins(env)].filter((each) => !isGranted(each))) {
    if (request.fetchesPackages) place({ ...file, text: withoutProxies(file) });
    else if (grants.settings.includes(file)) place({ ...file, text: withoutTokens(task, file) });
  }

  const configs = await Promise.all(task.repos.map((repo) => repo.gitConfig()));
  for (const [at, repo] of task.repos.entries()) {
    const config = configs[at]!;
    if (site.isRoom) showBorrowed(view, repo);
    else {
      standInForGit(
        view,
        repo,
        join(folder, `git-${at}`),
        configWithoutLogins(task, withLazyFetch(config, at), 'local', 'worktree'),
      );
      for (const file of showSubmodules(view, repo, request.baseCode))
        place({ ...file, text: withoutTokens(task, file) });
    }
    for (const key of ['core.excludesfile', 'core.attributesfile']) {
      const file = settingOf(config, key);
      if (file) view.show(userPath(file, repo.path, env));
    }
  }
  const shared = configs.at(-1)!;
  for (const name of ['ignore', 'attributes']) view.show(xdgFolder(env, 'CONFIG', 'git', name));
  place({ path: homeFolder(env, '.gitconfig'), text: configWithoutLogins(task, shared, 'global') });
  const system = env.GIT_CONFIG_SYSTEM || '/etc/gitconfig';
  if (statOf(system)?.isFile()) place({ path: system, text: configWithoutLogins(task, shared, 'system') });

  // Unless it is named, pnpm moves its store into the project, since it cannot link from one mount to another.
  const rc = xdgFolder(env, 'CONFIG', 'pnpm/rc');
  const own = grants.settings.find(({ path }) => path === rc);
  const shown = own && (request.fetchesPackages ? withoutProxies(own) : withoutTokens(task, own));
  place({ path: rc, text: `${shown ?? ''}\nstore-dir=${pnpmStore(env)}\n` });
  return {
    GIT_CONFIG_GLOBAL: undefined,
    pnpm_config_store_dir: pnpmStore(env),
    // A new home would make npm look for a newer self in every command.
    npm_config_update_notifier: 'false',
  };
}

function crossesLink(view: View, path: string): boolean {
  return [...view.links.keys()].some((link) => path === link || path.startsWith(`${link}/`));
}
