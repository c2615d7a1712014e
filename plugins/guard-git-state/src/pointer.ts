import { existsSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { CheckRequest, RevertOutcome, RevertRequest, TaskRepo } from '@repoyoke/core';
import { isSamePath, lstatIfPresent, readIfPresent, statSignature } from '@repoyoke/core/helpers';
import { digest } from './memory.ts';

/** At any time, not only after a run: with a wrong pointer, a person's git would act on another repository. */
export function checkPointer({ repo, report }: CheckRequest): void {
  if (repo.isLinked() && isSamePath(linkedPath(repo, 'commondir'), repo.commonDir)) return;
  const files = [join(repo.path, '.git'), join(repo.gitDir, 'gitdir'), join(repo.gitDir, 'commondir')];
  report({
    subject: '.git',
    message: 'The .git pointer no longer links this worktree to its repository',
    fingerprint: digest(files.map(statSignature)),
  });
}

export function revertPointer(request: RevertRequest): RevertOutcome {
  const { repo } = request;
  const pointer = join(repo.path, '.git');
  const owner = linkedPath(repo, 'gitdir');
  // Git gives the name of a pruned record to the next worktree.
  if (!existsSync(repo.gitDir) || (owner && !isSamePath(owner, pointer) && existsSync(owner))) {
    return { reverted: false, message: `Git's record of this worktree is gone. Copy your work out of ${repo.path}` };
  }
  const saved = lstatIfPresent(pointer) && request.setAside('.git');
  writeFileSync(pointer, `gitdir: ${repo.gitDir}\n`);
  writeFileSync(join(repo.gitDir, 'gitdir'), `${pointer}\n`);
  writeFileSync(join(repo.gitDir, 'commondir'), '../..\n');
  return { reverted: true, message: `The .git pointer is back.${saved ? ` What stood there is now ${saved}` : ''}` };
}

/** The path that a file in the worktree's git folder names. */
function linkedPath(repo: TaskRepo, file: string): string | undefined {
  const text = readIfPresent(join(repo.gitDir, file))?.trimEnd();
  return text && resolve(repo.gitDir, text);
}
