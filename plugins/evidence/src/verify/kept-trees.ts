import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Git, Task } from '@repoyoke/core';
import { writePrivateFile } from '@repoyoke/core/helpers';
import type { Evidence } from '../record/format.ts';

/**
 * A squash leaves no commit that holds the checked tree, unless it landed that very tree, and `git gc` would delete it.
 * This keeps the few objects that are in neither the base nor what landed.
 */
export async function keepSquashedTrees(task: Task, { repos, records_folder }: Evidence): Promise<void> {
  for (const { name, integration, base, tree, landed, landed_onto } of repos) {
    if (integration !== 'squash' || !landed || !tree || existsSync(packOf(task, tree))) continue;
    const { sourceGit, isProject } = task.repos.find((repo) => repo.name === name)!;
    if (landed_onto === base && !(isProject && records_folder)) continue;
    const input = `${tree}\n^${base}^{tree}\n^${landed}^{tree}\n`;
    const { exitCode, stdout, stderr } = await sourceGit.attempt(['pack-objects', '--revs', '--stdout', '-q'], {
      input,
    });
    // The work has landed, so this must not fail the command.
    if (exitCode === 0) writePrivateFile(packOf(task, tree), stdout);
    else task.warn(`${name}: the checked tree was not kept for \`evidence --verify\`: ${stderr.trim()}`);
  }
}

/** Puts those objects back, where no ref points at them. */
export async function restoreTree(task: Task, git: Git, tree: string): Promise<void> {
  if (!existsSync(packOf(task, tree))) return;
  await git.bytes(['unpack-objects', '-q'], { input: readFileSync(packOf(task, tree)) });
}

function packOf(task: Task, tree: string): string {
  return join(task.stateFolder, `tree-${tree}.pack`);
}
