import type { Change } from '../contract/report.ts';

export type ShownChange = Omit<Change, 'status'> & { status: Change['status'] | 'renamed' };

/** For people: the deletion and the addition of a rename become one change, which counts only the lines that differ. */
export function foldRenames(changes: readonly ShownChange[]): ShownChange[] {
  const moved = new Set(changes.map(({ renamed }) => renamed?.from));
  return changes
    .filter(({ path, status }) => status !== 'deleted' || !moved.has(path))
    .map((change) => {
      const { renamed } = change;
      return renamed ? { ...change, status: 'renamed', added: renamed.added, removed: renamed.removed } : change;
    });
}

export function shownPath({ path, renamed }: ShownChange): string {
  return renamed ? `${renamed.from} → ${path}` : path;
}
