import { existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { displayPath, RepoyokeError } from '@repoyoke/core';
import type { Listing, PluginContext, RefreshRequest, SetupRequest } from '@repoyoke/core';
import { listFolder, listTree, lstatIfPresent, OFFLINE, rawPathOf, shortId } from '@repoyoke/core/helpers';
import { showCommand, SUBMODULE_MODE } from '@repoyoke/core/helpers';

/** A repository that may have submodules, and the user's checkout of it. */
interface Parent {
  path: string;
  gitDir: string;
  files: Listing;
  source: string;
  /** The same repository's git folder in the task, which may have fetched commits that the user has not. */
  inTask: string;
}

/** The clones come from folders of the user's and the task's own, and from nowhere else. */
const LOCAL = { env: { GIT_ALLOW_PROTOCOL: 'file' } };

/** Checks out each submodule that the user's checkout has, from their copy and with no network. */
export async function fillSubmodules(
  request: Pick<SetupRequest, 'task' | 'repo' | 'checkout' | 'site'>,
  gitDir: string,
  context: PluginContext,
): Promise<void> {
  const { task, repo, checkout, site } = request;
  const files = await checkout.files();
  await fillAll({ path: checkout.path, gitDir, files, source: repo.source, inTask: repo.gitDir });

  async function fillAll(parent: Parent): Promise<void> {
    for (const rawPath of parent.files.withMode(SUBMODULE_MODE)) {
      const folder = displayPath(rawPath);
      const [path, source] = [join(parent.path, folder), join(parent.source, folder)];
      // A sparse checkout may leave the folder out.
      const isEmpty = lstatIfPresent(path)?.isDirectory() && listFolder(path).length === 0;
      if (!isEmpty || !existsSync(join(source, '.git'))) continue;
      const module = join('modules', await nameOf(parent.source, folder, context));
      const place = { path, source, gitDir: join(parent.gitDir, module), inTask: join(parent.inTask, module) };
      // It was emptied on purpose, and its git folder may hold commits.
      if (existsSync(place.gitDir)) continue;
      const commit = parent.files.get(rawPath)!.id;
      const origin = await firstWith(commit, [source, place.inTask], context);
      if (origin) await fillAll({ ...place, files: await clone(place, origin, commit) });
      else reportMissing(source, commit);
    }
  }

  async function clone(
    { path, gitDir: own, source }: Omit<Parent, 'files'>,
    origin: string,
    commit: string,
  ): Promise<Listing> {
    mkdirSync(dirname(own), { recursive: true });
    // Commands can write to a room's git folder, and through a hard link they would write to the user's objects.
    const flags = ['--quiet', '--no-checkout', '--origin=origin', ...(site.isRoom ? ['--no-hardlinks'] : [])];
    await context.git(path).bytes(['clone', ...flags, '--separate-git-dir', own, '--', source, '.'], LOCAL);
    const git = context.git(path);
    // Under a remote's ref, the commit does not count as work that exists nowhere else.
    await git.bytes(
      ['fetch', '--quiet', '--no-recurse-submodules', origin, `${commit}:refs/remotes/checkout/start`],
      LOCAL,
    );
    await git.bytes(['checkout', '--quiet', '--no-recurse-submodules', '--detach', commit]);
    const url = (await context.git(source).attempt(['config', 'remote.origin.url'])).stdout.toString().trim();
    if (url && !site.isRoom) await git.bytes(['config', 'remote.origin.url', url]);
    return listTree(git, commit);
  }

  function reportMissing(source: string, commit: string): void {
    const problem = `${repo.name}: the submodule at ${source} lacks the commit ${shortId(commit)}, so the task's is empty.`;
    const mend = showCommand(['git', '-C', source, 'fetch']);
    if (site.isRoom) throw new RepoyokeError('command', problem, { hints: [mend] });
    task.warn(`${problem} To mend it: ${mend}, then ${updateCommand(repo.path)}`);
  }
}

/** Updating one runs git under a config that the agent may have reached, so it is left to a person. */
export async function nameMovedSubmodules({ task, repo, checkout, changed }: RefreshRequest): Promise<void> {
  const files = await checkout.files();
  const moved = changed.filter(
    (path) => files.get(rawPathOf(path))?.mode === SUBMODULE_MODE && existsSync(join(repo.path, path, '.git')),
  );
  for (const path of moved)
    task.warn(`The submodule ${repo.label(path)} has moved on. To follow it in the task: ${updateCommand(repo.path)}`);
}

function updateCommand(worktree: string): string {
  return showCommand(['git', '-C', worktree, 'submodule', 'update', '--init', '--recursive']);
}

/** From the user's own `.gitmodules`, since a name becomes a path. */
async function nameOf(source: string, folder: string, context: PluginContext): Promise<string> {
  const args = ['config', '--file', '.gitmodules', '-z', '--get-regexp', String.raw`^submodule\..*\.path$`];
  const entries = (await context.git(source).attempt(args)).stdout.toString().split('\0');
  const name = entries
    .find((entry) => entry.endsWith(`.path\n${folder}`))
    ?.slice('submodule.'.length, -`.path\n${folder}`.length);
  return name && !name.split('/').includes('..') ? name : folder;
}

async function firstWith(commit: string, repositories: string[], context: PluginContext): Promise<string | undefined> {
  for (const folder of repositories.filter((path) => existsSync(path)))
    if ((await context.git(folder).attempt(['cat-file', '-e', commit], OFFLINE)).exitCode === 0) return folder;
  return undefined;
}
