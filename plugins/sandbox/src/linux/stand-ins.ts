import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { Environment } from '@repoyoke/core';
import { readIfPresent } from '@repoyoke/core/helpers';
import { homeFolder } from '@repoyoke/provider-kit';
import { pnpmStore } from '../files/caches.ts';
import { configWithoutLogins } from '../files/git-config.ts';
import { withoutTokens } from '../files/package-settings.ts';
import { shownSettings } from '../files/settings.ts';
import { liesIn } from '../files/view.ts';
import type { Plan } from '../plan.ts';
import { showSubmodules, standInForGit } from './git-folder.ts';
import { withLazyFetch } from './lazy-fetch.ts';

/** Gives a command a home, settings and git folders of its own. Returns the variables that go with them. */
export function addStandIns(plan: Plan): Environment {
  const { view, request, grants, folder, gitConfigs } = plan;
  const { task, site, baseCode } = request;
  const { files, env } = shownSettings(request, grants, gitConfigs.at(-1)!, pnpmStore(grants.env));
  for (const [at, repo] of site.isRoom ? [] : task.repos.entries()) {
    const config = configWithoutLogins(task, withLazyFetch(gitConfigs[at]!, at), 'local', 'worktree');
    standInForGit(view, repo, join(folder, `git-${at}`), config);
    for (const file of showSubmodules(view, repo, baseCode)) files.push({ ...file, text: withoutTokens(task, file) });
  }

  const home = join(folder, 'home');
  mkdirSync(home);
  if (view.entries.get(grants.home)?.kind === 'private') view.entries.set(grants.home, { kind: 'write', from: home });
  for (const [at, { path, text }] of files.entries()) {
    if (view.shows(path) && text === readIfPresent(path)) continue;
    const inHome = placeInHome(plan, path);
    const copy = inHome ? join(home, inHome) : join(folder, `settings-${at}`);
    mkdirSync(dirname(copy), { recursive: true });
    writeFileSync(copy, text, { mode: 0o600 });
    if (!inHome) view.set(path, { kind: 'read', from: copy });
  }
  return env;
}

/** Where a file can simply lie in the command's own home, so that tools may rewrite it. Elsewhere it takes a mount. */
function placeInHome({ view, grants }: Plan, path: string): string | undefined {
  const name = relative(homeFolder(grants.env), path);
  const real = join(grants.home, name);
  const isFree = view.around(real)?.path === grants.home && !view.shows(real) && !liesIn(real, [...view.links.keys()]);
  return isFree ? name : undefined;
}
