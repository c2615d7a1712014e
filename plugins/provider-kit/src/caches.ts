import { existsSync, mkdirSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import type { Environment } from '@repoyoke/core';
import { isInside, realPath } from '@repoyoke/core/helpers';
import type { CliRun } from './contract.ts';
import { homeFolder, offLimits, realWritable, xdgFolder } from './places.ts';

/** A tool's folder under the home, the variable that moves it, and the parts of it that hold no settings or programs. */
const TOOL_HOMES = [
  { folder: '.bun', variable: 'BUN_INSTALL', caches: ['install/cache'] },
  { folder: '.cargo', variable: 'CARGO_HOME', caches: ['registry', 'git'] },
  { folder: '.gradle', variable: 'GRADLE_USER_HOME', caches: ['.tmp', 'caches', 'daemon', 'native', 'wrapper'] },
  { folder: '.local/share/pnpm', variable: 'PNPM_HOME', caches: ['store'] },
  { folder: '.m2', caches: ['repository', 'wrapper'] },
  { folder: '.nuget', caches: ['packages'] },
  { folder: '.yarn/berry', caches: ['cache', 'index', 'metadata'] },
  { folder: 'Library/Caches', caches: ['.'] },
  { folder: 'go', variable: 'GOPATH', caches: ['pkg'] },
];

const CACHE_VARIABLES = ['GOCACHE', 'GOMODCACHE', 'PIP_CACHE_DIR', 'UV_CACHE_DIR', 'YARN_CACHE_FOLDER'];

/** A cache that cannot be made, as in a read-only home, is one that the tool has to do without anyway. */
function make(folder: string): boolean {
  try {
    mkdirSync(folder, { recursive: true });
    return true;
  } catch {
    return false;
  }
}

/**
 * The real paths of the caches that builds and tests write. Missing ones are made, since a tool could not make them from
 * inside a sandbox. One that lies in a `closed` folder is left out.
 */
function toolCaches(env: Environment, closed: readonly string[]): string[] {
  const ofInstalledTools = TOOL_HOMES.flatMap(({ folder, variable, caches }) => {
    const toolHome = (variable && env[variable]) || homeFolder(env, folder);
    return existsSync(toolHome) ? caches.map((cache) => join(toolHome, cache)) : [];
  });
  const caches = [
    xdgFolder(env, 'CACHE'),
    env.npm_config_cache || homeFolder(env, '.npm'),
    ...CACHE_VARIABLES.map((variable) => env[variable] ?? ''),
    ...ofInstalledTools,
  ];
  const home = realPath(homeFolder(env));
  // A checkout may be the home itself, as with dotfiles. The caches are then no part of its work.
  const belowHome = closed.filter((folder) => !isInside(home, folder));
  return realWritable(caches.filter(isAbsolute))
    .filter((cache) => !isInside(home, cache) && !belowHome.some((folder) => isInside(cache, folder)))
    .filter(make);
}

/** The tool caches, for a sandbox that cannot keep part of a writable folder closed. */
export function openCaches({ env, task, context }: Pick<CliRun, 'env' | 'task' | 'context'>): string[] {
  const closed = offLimits(task, context.config);
  return toolCaches(env, closed).filter((cache) => !closed.some((folder) => isInside(folder, cache)));
}
