import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import type { TaskRepo } from '@repoyoke/core';

/** git-crypt looks for its keys in a worktree's own git folder. */
export function copyKeys({ commonDir }: TaskRepo, gitDir: string): void {
  const keys = join(commonDir, 'git-crypt');
  if (existsSync(keys)) cpSync(keys, join(gitDir, 'git-crypt'), { recursive: true });
}
