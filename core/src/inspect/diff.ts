import type { Change } from '../contract/report.ts';
import { displayPath } from '../git/paths.ts';
import type { Runtime } from '../runtime.ts';
import type { TaskRecord } from '../store/record.ts';
import { mapConcurrently } from '../support/concurrency.ts';
import { describeChanges } from '../task/changes.ts';
import { OpenTask } from '../task/open-task.ts';
import { followBase } from '../worktree/base.ts';
import type { Worktree } from '../worktree/worktree.ts';
import { isUntouched } from './untouched.ts';

// These take no lock and save nothing, so they work while an agent runs.

/** `checked` are the changes as of the last check. */
export function liveChanges(runtime: Runtime, record: TaskRecord, checked: Change[]): Promise<Change[]> {
  return eachRepo(runtime, record, async (repo) => {
    if (isUntouched(repo)) return checked.filter((change) => change.repo === repo.name);
    const tree = await treeNow(record, repo);
    return describeChanges(repo, await repo.changesBetween(repo.base, tree));
  });
}

/** One patch, which applies in a folder that holds the repos side by side under their names. */
export async function taskDiff(runtime: Runtime, id: string, { binary = false } = {}): Promise<Buffer> {
  const record = runtime.store.require(id);
  const patches = await eachRepo(runtime, record, async (repo) => {
    const tree = await treeNow(record, repo);
    const prefix = record.flat ? '' : `${repo.name}/`;
    const own = repo.isProject ? record.own_blobs.map((entry) => displayPath(entry.slice(entry.indexOf(' ') + 1))) : [];
    const changed = new Set((await repo.changesBetween(repo.base, tree)).map(({ rawPath }) => displayPath(rawPath)));
    const leftOut = own.filter((path) => !changed.has(path)).map((path) => `:(exclude,literal)${path}`);
    const args = [
      'diff-tree',
      '-r',
      '-p',
      '--find-renames',
      ...(binary ? ['--binary'] : []),
      `--src-prefix=a/${prefix}`,
      `--dst-prefix=b/${prefix}`,
      repo.base,
      tree,
    ];
    const options = {
      env: { GIT_LITERAL_PATHSPECS: '0' },
      config: { 'core.quotePath': 'false', 'core.bigFileThreshold': '8m' },
    };
    return [await (repo.isUsable() ? repo.git : repo.sourceGit).bytes([...args, '--', ...leftOut], options)];
  });
  return Buffer.concat(patches);
}

/** The worktree as it is now or, once it is gone, as it was last checked. */
async function treeNow(record: TaskRecord, repo: Worktree): Promise<string> {
  if (record.step === null || repo.record.stage !== 'ready' || !repo.isUsable()) return repo.record.tree ?? repo.base;
  if (!record.unchecked_run) await followBase(repo);
  return (await repo.snapshots.take()).tree;
}

/** The project comes first. */
async function eachRepo<Item>(
  runtime: Runtime,
  record: TaskRecord,
  read: (repo: Worktree) => Promise<Item[]>,
): Promise<Item[]> {
  const task = new OpenTask(runtime, structuredClone(record));
  try {
    return (await mapConcurrently([...task.repos.slice(-1), ...task.products], read)).flat();
  } finally {
    task.dispose();
  }
}
