import { join } from 'node:path';
import { nulTerminated } from '../../git/paths.ts';
import { applyToIndex, asAdditions } from '../../git/trees.ts';
import { fenced } from '../../support/text.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { writeCommit, writeRecordBlobs } from '../../task/write-commit.ts';
import { runGuards, throwIfBlocked } from '../check/guards.ts';

/** Commits the plan on the project's branch, and nothing else that its worktree may hold. */
export async function commitPlan(task: OpenTask): Promise<void> {
  const { record, project } = task;
  if (!record.records_folder || record.plan_committed || project.operation()) return;
  // The guards would take this commit for the doing of a set-up that they have not passed yet.
  if (record.unchecked_run) await runGuards(task);
  if (record.unchecked_run) throwIfBlocked(task, record.findings);
  const tip = await project.tip();
  const blobs = await writeRecordBlobs(task, new Map([['plan.md', planText(task)]]));
  const planned = await project.snapshots.withFiles(tip.tree, blobs);

  if (planned.tree !== tip.tree) {
    const commit = await writeCommit(task, project, {
      tree: planned.tree,
      parents: [tip.commit],
      message: `Plan ${task.id}`,
    });
    const input = nulTerminated(Object.keys(blobs));
    await project.git.bytes(['checkout-index', '--force', '-u', '-z', '--stdin'], {
      input,
      env: { GIT_INDEX_FILE: planned.index },
    });
    if (project.snapshots.isSeededWith(tip.tree)) project.snapshots.adopt(planned);
    else await applyToIndex(project.git, join(project.gitDir, 'index'), asAdditions(blobs));
    await project.advanceBranch(tip.commit, commit, 'plan');
  }
  record.plan_committed = true;
  task.save();
}

function planText(task: OpenTask): string {
  const targets = task.record.targets.map(({ path }) => path);
  const sections = [`# Plan for ${task.id}`, '## Prompt', fenced(task.prompt ?? '(given interactively)')];
  if (targets.length > 0) sections.push('## Targets', fenced(targets.join('\n')));
  return `${task.portable(sections.join('\n\n'))}\n`;
}
