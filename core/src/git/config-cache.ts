import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../contract/agent.ts';
import type { GitResult } from '../contract/git.ts';
import { commonFolderOf } from './git-folders.ts';

// A task asks for each repo's config many times. Git's answer holds for as long as the files that it came from are the same.

/** With these git reads further files, or other ones in another worktree. */
const READS_MORE = /\0(include\.|includeif\.|extensions\.worktreeconfig)/;

let answers = new WeakMap<Environment, Map<string, { files: string; result: GitResult }>>();

export async function rememberedConfig(
  gitDir: string | undefined,
  env: Environment,
  ask: () => Promise<GitResult>,
): Promise<GitResult> {
  if (!gitDir) return ask();
  const commonDir = commonFolderOf(gitDir);
  const known = answers.get(env) ?? answers.set(env, new Map()).get(env)!;
  const files = contentsOfConfigs(commonDir, env);
  const earlier = known.get(commonDir);
  if (earlier?.files === files) return earlier.result;
  const result = await ask();
  const isRepeatable = result.exitCode === 0 && !READS_MORE.test(result.stdout.toString('latin1'));
  if (isRepeatable && contentsOfConfigs(commonDir, env) === files) known.set(commonDir, { files, result });
  return result;
}

/** A git may keep the system's config anywhere, and code that is not confined could have written it. */
export function forgetGitConfigs(): void {
  answers = new WeakMap();
}

function contentsOfConfigs(commonDir: string, env: Environment): string {
  const { HOME = '', XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL, GIT_CONFIG_SYSTEM = '/etc/gitconfig' } = env;
  const own = GIT_CONFIG_GLOBAL ?? [
    join(HOME, '.gitconfig'),
    join(XDG_CONFIG_HOME || join(HOME, '.config'), 'git/config'),
  ];
  return [join(commonDir, 'config'), own, GIT_CONFIG_SYSTEM].flat().map(contentOf).join('\0');
}

/** Git skips a file that it cannot read. */
function contentOf(file: string): string {
  try {
    return statSync(file).isFile() ? readFileSync(file, 'latin1') : '';
  } catch {
    return '';
  }
}
