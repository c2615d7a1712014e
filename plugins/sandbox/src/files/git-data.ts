import { join, resolve } from 'node:path';
import type { Environment, GitConfigEntry, Site, TaskRepo } from '@repoyoke/core';
import { readIfPresent, settingOf, userPath } from '@repoyoke/core/helpers';
import { xdgFolder } from '@repoyoke/provider-kit';
import type { View } from './view.ts';

/** As far as git follows them. */
const ALTERNATES_DEPTH = 5;

/** What git reads outside a checkout's own git folder. A clean room's checkouts borrow only objects from the repo's. */
export function showGitData(view: View, repo: TaskRepo, config: GitConfigEntry[], site: Site, env: Environment): void {
  for (const path of site.isRoom ? ['objects', 'lfs/objects'] : []) view.show(join(repo.commonDir, path));
  for (const folder of alternatesOf(join(repo.commonDir, 'objects'))) view.show(folder);
  for (const [key, name] of Object.entries({ 'core.excludesfile': 'ignore', 'core.attributesfile': 'attributes' })) {
    const file = settingOf(config, key);
    view.show(file ? userPath(file, repo.path, env) : xdgFolder(env, 'CONFIG', 'git', name));
  }
}

/** The object folders of other repos that this one borrows from, as after `git clone --reference`. */
export function alternatesOf(objects: string, depth = ALTERNATES_DEPTH): string[] {
  const lines = (depth > 0 && readIfPresent(join(objects, 'info/alternates'))?.split('\n')) || [];
  const folders = lines.filter((line) => line && !line.startsWith('#')).map((line) => resolve(objects, line));
  return folders.flatMap((folder) => [folder, ...alternatesOf(folder, depth - 1)]);
}
