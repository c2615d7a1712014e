import { displayPath } from '@repoyoke/core';
import type { Change, CountedChange, TaskRepo, TreeChange } from '@repoyoke/core';
import type { ChangeEvidence, Evidence } from '../record/format.ts';

type Counts = Pick<Change, 'added' | 'removed'>;

function statusOf({ before, after }: TreeChange): Change['status'] {
  return before ? (after ? 'modified' : 'deleted') : 'added';
}

export function labelOf(repo: TaskRepo, { rawPath }: TreeChange): string {
  return repo.label(displayPath(rawPath));
}

/** Leaves out the plan and the result, which repoyoke commits itself. */
export function withoutRecords<Kind extends TreeChange>(changes: Kind[], repo: TaskRepo, evidence: Evidence): Kind[] {
  if (!repo.isProject || evidence.records_folder === null) return changes;
  const recorded = new Set(evidence.changes.map(({ path }) => path));
  const isRecord = (path: string): boolean => path.startsWith(`${evidence.records_folder}/`) && !recorded.has(path);
  return changes.filter((change) => !isRecord(labelOf(repo, change)));
}

/** Each way in which the recorded changes are not those that git finds. */
export function compareChanges(recorded: ChangeEvidence[], actual: CountedChange[], repo: TaskRepo): string[] {
  // Names that are not UTF-8 can read the same, and a name that held a secret has only its status and counts left.
  const REDACTED = '';
  const unmatched = new Map<string, ChangeEvidence[]>();
  for (const change of recorded) {
    const key = change.redacted ? REDACTED : change.path;
    unmatched.set(key, [...(unmatched.get(key) ?? []), change]);
  }

  const problems: string[] = [];
  for (const change of actual) {
    const found = { ...change, path: labelOf(repo, change), status: statusOf(change) };
    const candidates = unmatched.get(found.path) ?? unmatched.get(REDACTED) ?? [];
    const at = candidates.findIndex((candidate) => agree(candidate, found));
    if (at === -1) problems.push(`git has ${show(found)}, which the record does not`);
    else candidates.splice(at, 1);
  }
  const invented = [...unmatched.values()].flat();
  return [...problems, ...invented.map((change) => `the record has ${show(change)}, which git does not`)];
}

function agree(recorded: Omit<Change, 'repo'>, found: Omit<Change, 'repo'>): boolean {
  // The first release recorded no renames.
  const isRenameTrue =
    !recorded.renamed || (found.renamed !== undefined && countAlike(recorded.renamed, found.renamed));
  return recorded.status === found.status && countAlike(recorded, found) && isRenameTrue;
}

function countAlike(a: Counts, b: Counts): boolean {
  // Whether lines are counted at all depends on the attributes of the checkout that git runs in.
  return a.added === null || b.added === null || (a.added === b.added && a.removed === b.removed);
}

function show({ path, status, added, removed }: Omit<Change, 'repo'>): string {
  return `${path} ${status}${added === null ? '' : ` (+${added} −${removed})`}`;
}
