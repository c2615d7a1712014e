import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { configsIn, loadConfigFile, searchConfig, searchedFrom, type FoundConfig } from '../config/find.ts';
import { knownProjects } from '../config/known-projects.ts';
import { inUserCheckout, repositoryAround, userPath, type EnclosingTask } from '../config/locate.ts';
import type { ConfigInput, ConfigOrigin } from '../config/resolve.ts';
import type { Environment } from '../contract/agent.ts';
import type { ProgressEvent } from '../contract/report.ts';
import { RepoyokeError } from '../errors.ts';
import { commonFolderOf, gitFolderOf } from '../git/git-folders.ts';
import type { PluginSet } from '../plugins/load.ts';
import { foldersUpFrom, isInside, realPath } from '../support/files.ts';
import { showCommand } from '../support/text.ts';

interface Search {
  cwd: string;
  env: Environment;
  emit(event: ProgressEvent): void;
  /** Those that are known without a config. */
  plugins(): Promise<PluginSet>;
  /** The checkout whose project is looked for. */
  product?: string;
}

interface Place {
  top: string;
  found: FoundConfig | undefined;
}

/** Which project a command is about, and its config. `named` is the file that `--config` or a task gives. */
export async function findProject(
  search: Search,
  task: EnclosingTask | undefined,
  named: string | undefined,
): Promise<{ origin: ConfigOrigin; found: FoundConfig | undefined }> {
  const { top, found } = await findPlace(search, task, named);
  const home = (found && searchedFrom(found.file)) ?? top;
  const folder = found ? (found.folder ?? dirname(found.file)) : top;
  const subfolder = isInside(home, top) ? relative(top, home) : '';
  return { found, origin: { top, file: found?.file ?? null, folder, subfolder, env: search.env } };
}

/** Inside a task, the config comes from the user's checkout: the agent can write the worktree's copy. */
async function findPlace(search: Search, task: EnclosingTask | undefined, named: string | undefined): Promise<Place> {
  const { cwd } = search;
  if (named) {
    const file = realPath(inUserCheckout(named));
    // A config kept outside any repo applies to the project that the command is run in.
    const inRepo = foldersUpFrom(dirname(file)).some((folder) => existsSync(`${folder}/.git`));
    const top = inRepo ? repositoryAround(dirname(file)) : (task?.owner.project ?? repositoryAround(cwd));
    return { top, found: await load(search, top, file) };
  }
  const top = task?.owner.project ?? repositoryAround(cwd);
  const file = task?.store.peek(task.id)?.config_file;
  if (file && existsSync(file)) return { top, found: await load(search, top, file) };
  const folders = task ? [top] : foldersUpFrom(cwd).filter((folder) => isInside(folder, top));
  const found = (await searchConfig(folders)) ?? (await askPlugins(search, top));
  return (!found && !task && (await projectOfProduct({ ...search, product: top }, top))) || { top, found };
}

async function load(search: Search, top: string, file: string): Promise<FoundConfig> {
  return (!searchedFrom(file) && (await askPlugins(search, top, file))) || loadConfigFile(file);
}

async function askPlugins(
  { plugins, env, product }: Search,
  top: string,
  file?: string,
): Promise<FoundConfig | undefined> {
  for (const { plugin, options, source } of (await plugins()).enabled) {
    const answer = await plugin.findConfig?.({ top, file, product, options, env });
    if (!answer) continue;
    const flag = `${source === 'built-in' ? plugin.name : source}=${JSON.stringify(answer.remember)}`;
    return { ...answer, folder: top, flags: answer.remember && source !== 'library' ? [flag] : [] };
  }
  return undefined;
}

/**
 * Taken for a project of its own, a product would land past its project's rules. A project that has run a task in it
 * is used. One that only lies nearby is named: any clone can list this repo, and a config can run code.
 */
async function projectOfProduct(search: Search, top: string): Promise<Place | undefined> {
  const repository = repositoryAt(top);
  if (!repository) return undefined;
  const listing = async (candidates: Promise<Place>[]): Promise<Place[]> =>
    (await Promise.all(candidates)).filter(({ found }) => found && productsOf(found, search.env).includes(repository));
  const files = knownProjects(repository).filter((file) => existsSync(file));
  const used = await listing(files.map((file) => findPlace(search, undefined, file)));
  if (used.length === 1) {
    search.emit({ type: 'note', text: `${top} is a product of ${used[0]!.top}, which this command works on.` });
    return used[0];
  }
  const nearby = used.length > 0 ? [] : await checkoutsAround(top);
  const projects = [...used, ...(await listing(nearby.map((other) => peek(search, other))))];
  if (projects.length === 0) return undefined;
  throw new RepoyokeError('usage', `${top} is a product of ${projects.map((place) => place.top).join(' and of ')}.`, {
    reason: 'product',
    hints: [
      ...projects.map((place) => showCommand(['cd', place.top])),
      'Or name the config with --config. To work on this repo alone, give it a repoyoke.config.yaml of its own.',
    ],
  });
}

function repositoryAt(folder: string): string | undefined {
  const gitDir = gitFolderOf(folder);
  return gitDir && realPath(commonFolderOf(gitDir));
}

function productsOf({ file, content, folder = dirname(file) }: FoundConfig, env: Environment): unknown[] {
  const paths = [(content as ConfigInput | undefined)?.repos].flat().map((repo) => repo?.path);
  return paths.filter((path) => typeof path === 'string').map((path) => repositoryAt(userPath(path, folder, env)));
}

async function checkoutsAround(top: string): Promise<string[]> {
  const parent = dirname(top);
  // A folder may let us through, and still not be listed.
  const siblings = (await readdir(parent).catch(() => [])).map((name) => join(parent, name));
  return [...foldersUpFrom(parent), ...siblings].filter((folder) => folder !== top && existsSync(join(folder, '.git')));
}

/** Runs none of that checkout's code. What is wrong with its config is no matter for this command. */
async function peek(search: Search, top: string): Promise<Place> {
  const read = async (): Promise<FoundConfig | undefined> => {
    const [file] = await configsIn(top);
    return file ? loadConfigFile(file, { runsScripts: false }) : askPlugins(search, top);
  };
  return { top, found: await read().catch(() => undefined) };
}
