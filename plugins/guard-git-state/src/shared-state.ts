import { readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment, GitConfigEntry, TaskRepo } from '@repoyoke/core';
import { isInside, listFolder, lstatIfPresent, realPath, settingOf, userPath } from '@repoyoke/core/helpers';
import { digest } from './memory.ts';
import * as rules from './rules.ts';

/** A config key or a file that git reads, outside the worktree. */
export interface Setting {
  kind: 'key' | 'hook' | 'file';
  /** The key, or the file's absolute path. */
  name: string;
  scope?: string;
  /** A change blocks, gets a warning, or does neither when it leads to this value. */
  level: 'dangerous' | 'noted' | 'harmless';
  hash: string;
  /** Only for a key that holds no secret. */
  value?: string;
}

/** The watched settings of a repo, by an id that is the same in every worktree. */
export type SharedState = Record<string, Setting>;

export interface SettingChange {
  id: string;
  before?: Setting;
  after?: Setting;
  /** The task whose run it was first seen in. */
  task?: string;
}

export function readSharedState(repo: TaskRepo, config: GitConfigEntry[], env: Environment): SharedState {
  const state = readKeys(repo, config);
  const inGitFolder = (name: string): string => join(repo.commonDir, name);
  const userAttributes = join(env.XDG_CONFIG_HOME || join(env.HOME ?? '/', '.config'), 'git/attributes');
  for (const path of hookPaths(repo, config, env)) addFiles(state, path, 'hook', 'dangerous');
  for (const path of [...rules.DANGEROUS_FILES.map(inGitFolder), userAttributes])
    addFiles(state, path, 'file', 'dangerous');
  for (const path of rules.NOTED_FILES.map(inGitFolder)) addFiles(state, path, 'file', 'noted');
  return state;
}

export function compareStates(before: SharedState, after: SharedState): SettingChange[] {
  return Object.keys({ ...before, ...after })
    .filter((id) => before[id]?.hash !== after[id]?.hash)
    .map((id) => ({ id, before: before[id], after: after[id] }));
}

export function changedSetting(change: SettingChange): Setting {
  return (change.after ?? change.before)!;
}

export function levelOf(change: SettingChange): Setting['level'] {
  const { name, level } = changedSetting(change);
  if (!rules.ADDRESS_KEYS.test(name) || (change.before && change.after)) return level;
  return change.after && name.startsWith('remote.') ? 'noted' : 'harmless';
}

/**
 * All of git's own hooks folder, and just the hooks in a configured or linked one, which may be any folder at all.
 * Files of the user's checkout are the user's to change.
 */
function hookPaths(repo: TaskRepo, config: GitConfigEntry[], env: Environment): string[] {
  const own = join(repo.commonDir, 'hooks');
  const configured = settingOf(config, 'core.hookspath');
  const named = configured ? [userPath(configured, repo.source, env)] : [];
  const elsewhere = [own, ...named]
    .map(realPath)
    .filter((folder) => folder !== own && lstatIfPresent(folder)?.isDirectory())
    .filter((folder) => isInside(folder, repo.commonDir) || !isInside(folder, repo.source))
    .flatMap((folder) => listFolder(folder).flatMap((name) => (rules.HOOK_NAME.test(name) ? join(folder, name) : [])));
  return [own, ...elsewhere];
}

function readKeys(repo: TaskRepo, config: GitConfigEntry[]): SharedState {
  const tracking = rules.TRACKING_NAMES.map((name) => `branch.${repo.branch}.${name}`);
  const state: SharedState = {};
  for (const { scope, key, value } of config) {
    const dangerous = rules.DANGEROUS_KEYS.test(key) || tracking.includes(key);
    if (scope === 'command' || !(dangerous || rules.NOTED_KEYS.test(key))) continue;
    const id = `${scope} ${key}`;
    const earlier = state[id];
    const harmless = !earlier && rules.HARMLESS_VALUES.some(([keys, values]) => keys.test(key) && values.test(value));
    state[id] = {
      kind: 'key',
      name: key,
      scope,
      level: harmless ? 'harmless' : dangerous ? 'dangerous' : 'noted',
      hash: digest([earlier?.hash, value]),
      value: rules.PUBLIC_KEYS.test(key) ? value : undefined,
    };
  }
  return state;
}

function addFiles(state: SharedState, path: string, kind: Setting['kind'], level: Setting['level']): void {
  const stats = path.endsWith('.sample') ? undefined : lstatIfPresent(path);
  if (stats?.isDirectory()) {
    for (const name of listFolder(path)) addFiles(state, join(path, name), kind, level);
  } else if (stats?.isSymbolicLink()) {
    state[path] = { kind, name: path, level, hash: digest(readlinkSync(path)) };
  } else if (stats?.isFile() && stats.size > 0) {
    // An empty file counts as none: sandboxes leave them behind as mount points.
    const content = readFileSync(path);
    if (kind === 'hook' && rules.LFS_HOOK.test(content.toString())) return;
    state[path] = { kind, name: path, level, hash: digest([digest(content), Number(stats.mode) & 0o100]) };
  }
}
