import { hash } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join, relative } from 'node:path';
import type { Command, ConfineRequest, Environment, Launch, PluginContext, Site, Task } from '@repoyoke/core';
import { isInside, realPath } from '@repoyoke/core/helpers';

// The user's shell points at their checkout, through an active virtual environment or PATH. A command that inherited
// that would test the checkout's code in place of the task's.

const OWN = /^(REPOYOKE_|SPECDOJO_REPO_|GIT_|(HOME|TMPDIR|PWD)$)/;
/** Tools fail when these name a folder that is not there. */
const ENVIRONMENTS = ['VIRTUAL_ENV', 'CONDA_PREFIX'];
/** One folder for all checkouts hands a task what another built. Without the variable, each has its own. */
const SHARED_OUTPUT = ['CARGO_TARGET_DIR', 'CARGO_BUILD_TARGET_DIR', 'UV_PROJECT_ENVIRONMENT'];
/** Only an install fills these, and their programs must come before the system's. */
const INSTALLED_PROGRAMS = /\/(node_modules\/\.bin|\.?venv\/bin)$/;

export function forCommand(command: Command, { task, site, cwd }: ConfineRequest): Command {
  // In the worktrees one name serves all repos, since the agent has one environment and a teardown must find its containers.
  const env = variablesIn(site, task, site.isRoom ? cwd : task.folder);
  const PATH = searchPathIn(site, task, command.env.PATH ?? task.env.PATH, (entry) => INSTALLED_PROGRAMS.test(entry));
  return { ...command, env: { ...env, ...command.env, PATH } };
}

/** An agent CLI may start programs outside its sandbox, so nothing that the agent can write comes first on its PATH. */
export async function forAgent(launch: Launch, task: Task, context: PluginContext): Promise<Launch> {
  const { site } = task;
  const PATH = searchPathIn(site, task, task.env.PATH, () => false);
  const env = { ...variablesIn(site, task, task.folder), ...launch.env };
  if (PATH === (task.env.PATH ?? '') || launch.env.PATH) return { ...launch, env };
  // The CLI itself may be installed in the checkout.
  const command = (!launch.command.includes('/') && (await context.which(launch.command))) || launch.command;
  return { ...launch, command, env: { ...env, PATH } };
}

/** The site's place for a path in a checkout or in the task. A path of another task has none, and any other stays. */
export function counterpartOf(path: string, site: Site, task: Task): string | undefined {
  if (!isAbsolute(path)) return path;
  const real = realPath(path);
  const roots = task.repos.flatMap(({ name, path: worktree, source }) => {
    const to = site.checkouts.find((checkout) => checkout.name === name)!.path;
    // A home folder that is itself a repo holds the user's toolchains too.
    return [worktree, ...(isInside(task.env.HOME ?? '/', source) ? [] : [source])].map((from) => ({ from, to }));
  });
  // The base may be a folder that holds more than tasks.
  const base = dirname(task.folder);
  const [top = ''] = relative(base, real).split('/');
  const isTask = !top.startsWith('.') && top !== '' && existsSync(join(dirname(task.stateFolder), top));
  const [nearest] = [...roots, ...(isTask ? [{ from: join(base, top), to: undefined }] : [])]
    .filter(({ from }) => isInside(real, from))
    .sort((a, b) => b.from.length - a.from.length);
  if (!nearest || isInside(real, site.folder)) return path;
  return nearest.to && join(nearest.to, relative(nearest.from, real));
}

function variablesIn(site: Site, task: Task, composeScope: string): Environment {
  const changes: Environment = {};
  for (const [name, given] of Object.entries(task.env)) {
    if (!given?.includes('/') || given.includes('://') || name === 'PATH' || OWN.test(name)) continue;
    // A single file, such as a certificate, is the user's setting and not the repo's code.
    const parts = given
      .split(delimiter)
      .flatMap((part) => (isFile(part) ? part : (counterpartOf(part, site, task) ?? [])));
    const value = parts.length > 0 ? parts.join(delimiter) : undefined;
    if (value === given && SHARED_OUTPUT.includes(name) && isAbsolute(given)) changes[name] = undefined;
    else if (value !== given)
      changes[name] = ENVIRONMENTS.includes(name) && !existsSync(value ?? '') ? undefined : value;
  }
  // Compose names containers and volumes after the folder, which is the same in the checkout and in every task.
  const label = task.id.toLowerCase().replaceAll(/[^a-z0-9]+/g, '-');
  return { ...changes, COMPOSE_PROJECT_NAME: `task-${label}-${hash('sha256', composeScope + task.id).slice(0, 8)}` };
}

/** Entries that lead into the site go last, unless they `mayLead`, so that no file there stands in for a system's program. */
function searchPathIn(site: Site, task: Task, given = '', mayLead: (entry: string) => boolean): string {
  const [first, last]: [string[], string[]] = [[], []];
  for (const entry of given.split(delimiter)) {
    const here = counterpartOf(entry, site, task);
    if (here !== undefined) (here === entry || mayLead(here) ? first : last).push(here);
  }
  return [...first, ...last].join(delimiter);
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}
