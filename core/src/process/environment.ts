import { delimiter, isAbsolute } from 'node:path';
import type { Environment } from '../contract/agent.ts';

/**
 * What `git rev-parse --local-env-vars` lists. Inherited from a hook, they would point git at another repository.
 * GIT_CONFIG_COUNT stays, as it does when git itself enters one.
 */
const GIT_REPOSITORY_VARIABLE =
  /^GIT_(ALTERNATE_OBJECT_DIRECTORIES|CONFIG|CONFIG_PARAMETERS|OBJECT_DIRECTORY|DIR|WORK_TREE|IMPLICIT_WORK_TREE|GRAFT_FILE|INDEX_FILE|NO_REPLACE_OBJECTS|REPLACE_REF_BASE|PREFIX|INTERNAL_SUPER_PREFIX|SHALLOW_FILE|COMMON_DIR|NAMESPACE|REFERENCE_BACKEND)$/;

const LIBRARY_PATHS = ['LD_LIBRARY_PATH', 'NODE_PATH', 'PERL5LIB', 'PYTHONPATH', 'RUBYLIB'];

export const REPO_VARIABLE_PREFIX = 'SPECDOJO_REPO_';

export function scrubEnvironment(env: Environment): Environment {
  const inherited = (name: string): boolean =>
    GIT_REPOSITORY_VARIABLE.test(name) || name.startsWith(REPO_VARIABLE_PREFIX);
  return Object.fromEntries(Object.entries(env).filter(([name]) => !inherited(name)));
}

/** The variables that give git these settings after those in `env`. Unlike `-c`, they can carry a key that holds `=`. */
export function withGitSettings(env: Environment, settings: Record<string, string>): Record<string, string> {
  const added: Record<string, string> = {};
  let count = Number(env.GIT_CONFIG_COUNT) || 0;
  for (const [key, value] of Object.entries(settings)) {
    added[`GIT_CONFIG_KEY_${count}`] = key;
    added[`GIT_CONFIG_VALUE_${count++}`] = value;
  }
  return { ...added, GIT_CONFIG_COUNT: String(count) };
}

export function repoVariable(name: string): string {
  return REPO_VARIABLE_PREFIX + name.toUpperCase().replaceAll('-', '_');
}

/** With `.` or an empty entry in one of these, code that an agent left in a worktree would run in place of the real one. */
export function absoluteSearchPaths(
  env: Environment,
  isTrusted: (folder: string) => boolean = () => true,
): Environment & { PATH: string } {
  const kept = (name: string): string | undefined =>
    env[name]?.split(delimiter).filter(isAbsolute).filter(isTrusted).join(delimiter) || undefined;
  return {
    ...Object.fromEntries(LIBRARY_PATHS.map((name) => [name, kept(name)])),
    PATH: kept('PATH') ?? '/usr/bin:/bin',
  };
}

export function absolutePathOf(env: Environment): string {
  return absoluteSearchPaths(env).PATH;
}
