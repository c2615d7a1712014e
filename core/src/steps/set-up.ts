import type { BaselineRequest } from '../contract/hooks.ts';
import { diskPath, displayPath } from '../git/paths.ts';
import { trustIn } from '../git/settings.ts';
import { diffTrees } from '../git/trees.ts';
import { argvOf } from '../process/exec.ts';
import { lstatIfPresent, statSignature } from '../support/files.ts';
import { listSome, showCommand } from '../support/text.ts';
import type { OpenTask } from '../task/open-task.ts';
import { commandFailure, runInWorktree } from '../task/run-command.ts';
import type { SetupChanges } from '../task/snapshot.ts';
import type { Worktree } from '../task/worktree.ts';

/** Runs the `setupWorktree` taps, then notes what they left, so that it is never taken for work. */
export async function setUp(task: OpenTask, repo: Worktree): Promise<void> {
  const { hooks, record } = task;
  const baseline = (moment: BaselineRequest['moment']): Promise<void> =>
    hooks.captureBaseline.promise({ task, repo, moment });
  // Work from before this attempt, such as a person's fix for a failed one, must stay work.
  const earlier = repo.afterSetup.read();
  const before = earlier ? (await repo.snapshots.take()).tree : (await repo.tip()).tree;
  if (!earlier) repo.afterSetup.write({ changes: {}, untracked: {} });
  const untrackedBefore = earlier ? await untrackedSignatures(repo) : {};

  await baseline('before-setup');
  record.setup = record.setup.filter((run) => run.repo !== repo.name);
  let untouchedBy = 0;
  try {
    await hooks.setupWorktree.promise({
      task,
      repo,
      leftSourcesAlone: () => void untouchedBy++,
      async run(spec, { env = {} } = {}) {
        const command = { ...argvOf(spec), env, confined: false };
        const log = task.logFile(`setup-${repo.name}`);
        const run = await runInWorktree(task, repo, { command, shown: showCommand(spec), log }).finally(() =>
          repo.forget(),
        );
        record.setup.push(run);
        if (!run.passed) throw commandFailure(task, 'setup', [run]);
      },
    });
  } finally {
    repo.forgetFiles();
    // The user's own set-up may install a filter, as `git lfs install` does.
    repo.record.trust = trustIn(await repo.gitConfig());
    const changes = untouchedBy < hooks.setupWorktree.taps.length ? await changesSince(task, repo, before) : {};
    const made = Object.entries(await untrackedSignatures(repo)).filter(([path, now]) => untrackedBefore[path] !== now);
    repo.afterSetup.write({
      changes: { ...earlier?.changes, ...changes },
      untracked: { ...earlier?.untracked, ...Object.fromEntries(made) },
    });
    repo.snapshots.forget();
  }
  await baseline('after-setup');
  repo.record.stage = 'ready';
  task.save();
}

async function changesSince(task: OpenTask, repo: Worktree, before: string): Promise<SetupChanges> {
  const changes = await diffTrees(repo.git, before, (await repo.snapshots.take()).tree);
  const labels = changes.map(({ rawPath }) => repo.label(displayPath(rawPath)));
  if (labels.length > 0)
    task.warn(`Set-up changed ${listSome(labels)}. That is not committed unless it is edited further.`);
  task.record.setup_changes = [...new Set([...task.record.setup_changes, ...labels])];
  return Object.fromEntries(changes.map(({ rawPath, after }) => [rawPath, after]));
}

async function untrackedSignatures(repo: Worktree): Promise<Record<string, string>> {
  const { untracked, nestedGit } = await repo.inventory();
  // A folder's signature says nothing of what is in it, so only a submodule's `.git` file can count as set-up's.
  const pointers = nestedGit.filter((path) => lstatIfPresent(diskPath(repo.path, path))?.isFile());
  return Object.fromEntries(
    [...untracked, ...pointers].map((path) => [path, statSignature(diskPath(repo.path, path))]),
  );
}
