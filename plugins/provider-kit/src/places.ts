import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Config, Environment, Task } from '@repoyoke/core';
import { isInside, realPath } from '@repoyoke/core/helpers';

const XDG_DEFAULTS = { CACHE: '.cache', CONFIG: '.config', DATA: '.local/share', STATE: '.local/state' };

/** Names a Markdown file that an interactive agent should read first. The `instructions` plugin sets it. */
export const INSTRUCTIONS_VARIABLE = 'REPOYOKE_INSTRUCTIONS';

export function instructionsFile(launch: { env: Environment }): string | undefined {
  return launch.env[INSTRUCTIONS_VARIABLE];
}

export function homeFolder(env: Environment, ...path: string[]): string {
  return join(env.HOME || homedir(), ...path);
}

export function xdgFolder(env: Environment, kind: keyof typeof XDG_DEFAULTS, ...path: string[]): string {
  return join(env[`XDG_${kind}_HOME`] || homeFolder(env, XDG_DEFAULTS[kind]), ...path);
}

export function foldersAbove(path: string): string[] {
  return dirname(path) === path ? [] : [dirname(path), ...foldersAbove(dirname(path))];
}

/**
 * The real paths of folders that are to be writable together. One that lies in another and links out of it is dropped:
 * an earlier run could have made that link, to open its target.
 */
export function realWritable(paths: readonly string[]): string[] {
  const real = paths.map(realPath);
  const linksOut = (path: string, at: number): boolean =>
    foldersAbove(path)
      .map(realPath)
      .some((above) => real.includes(above) && !isInside(real[at]!, above));
  const dropped = paths.map(linksOut);
  return [...new Set(real.filter((_, at) => !dropped[at]))];
}

/** What an agent must never write: the base with its other tasks, the user's checkouts and the shared git folders. */
export function offLimits(task: Task, config: Config): string[] {
  const paths = [
    config.worktree_base,
    ...config.repos.map((repo) => repo.source),
    ...task.repos.flatMap((repo) => [repo.source, repo.commonDir]),
  ];
  return [...new Set(paths.map(realPath))];
}
