import type { CountedChange } from '../contract/git.ts';
import type { Change } from '../contract/report.ts';
import type { Storage } from '../contract/task.ts';
import { displayPath } from '../git/paths.ts';
import { contains } from '../git/refs.ts';
import type { Store } from '../store/store.ts';
import type { Worktree } from '../worktree/worktree.ts';

/** The changes as of the last check. They are kept beside the record, since there may be thousands. */
export function changesStorage(store: Store, id: string): Storage<Change[]> {
  return store.storage(id, 'core.changes');
}

/** A repo that has landed and then taken its integration branch in differs from it in nothing, but its work still counts. */
export async function changesToReport(repo: Worktree, changes: CountedChange[]): Promise<CountedChange[]> {
  const { record, sourceGit: git } = repo;
  const { landed } = record;
  record.absorbed = undefined;
  if (changes.length > 0 || !landed || repo.integration === 'branch') return changes;
  if (!(await contains(git, repo.base, landed.commit))) return changes;
  record.absorbed = { base: landed.onto, tree: await git.text(['rev-parse', `${landed.commit}^{tree}`]) };
  return repo.changesBetween(landed.onto, record.absorbed.tree);
}

export function describeChanges(repo: Worktree, changes: CountedChange[]): Change[] {
  return changes.map(({ rawPath, before, after, added, removed, renamed }) => ({
    path: repo.label(displayPath(rawPath)),
    repo: repo.name,
    status: before && after ? 'modified' : after ? 'added' : 'deleted',
    added,
    removed,
    ...(renamed && { renamed: { ...renamed, from: repo.label(displayPath(renamed.from)) } }),
  }));
}
