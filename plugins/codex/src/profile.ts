import { randomBytes } from 'node:crypto';
import { isObject } from '@repoyoke/core/helpers';

export interface Profile {
  /** Paths, or codex's names for places, such as `:root`. */
  readable: string[];
  /** Beside the task's worktrees. */
  writable: string[];
  denied: string[];
  network: object;
}

/** Codex takes a path with one of these for a pattern, and refuses a pattern in any rule but a denial. */
const PATTERN_SYNTAX = /[*?[\]]/;

/** Each key goes by its own `-c`, which wins over every config file. */
export function overrides(settings: Record<string, unknown>): string[] {
  return Object.entries(settings).flatMap(([key, value]) => ['-c', `${key}=${asToml(value)}`]);
}

/** JSON's strings, booleans and arrays are valid TOML. */
function asToml(value: unknown): string {
  if (!isObject(value)) return JSON.stringify(value);
  const pairs = Object.entries(value).map(([key, inner]) => `${JSON.stringify(key)}=${asToml(inner)}`);
  return `{${pairs.join(',')}}`;
}

/** Sets codex's sandbox to a profile. `--sandbox` would discard it without a word. */
export function profileArgs({ readable, writable, denied, network }: Profile): string[] {
  const isPlain = (path: string): boolean => !PATTERN_SYNTAX.test(path);
  const filesystem = Object.fromEntries([
    ...readable.filter(isPlain).map((path) => [path, 'read']),
    ...writable.filter(isPlain).map((path) => [path, 'write']),
    ...denied.map((path) => [path, 'deny']),
    // The working directory, and every folder that a flag adds.
    [':workspace_roots', { '.': 'write' }],
  ]);
  // A profile of the user's with the same name would be merged in.
  const name = `repoyoke-${randomBytes(4).toString('hex')}`;
  return [
    ...overrides({
      approval_policy: 'never',
      default_permissions: name,
      [`permissions.${name}`]: { filesystem, network },
    }),
    ...writable.filter((path) => !isPlain(path)).map((path) => `--add-dir=${path}`),
  ];
}
