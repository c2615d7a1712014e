import type { CountedChange } from '../contract/git.ts';
import type { Change } from '../contract/report.ts';
import type { Storage } from '../contract/task.ts';
import { displayPath } from '../git/paths.ts';
import type { Store } from '../store/store.ts';
import type { Worktree } from './worktree.ts';

/** The changes as of the last check. They are kept beside the record, since there may be thousands. */
export function changesStorage(store: Store, id: string): Storage<Change[]> {
  return store.storage(id, 'core.changes');
}

export function describeChanges(repo: Worktree, changes: CountedChange[]): Change[] {
  return changes.map(({ rawPath, before, after, added, removed }) => ({
    path: repo.label(displayPath(rawPath)),
    repo: repo.name,
    status: before && after ? 'modified' : after ? 'added' : 'deleted',
    added,
    removed,
  }));
}
