import { existsSync } from 'node:fs';
import { branchRef, holdsChangesOf, readRefs, upstreamHoldsChangesOf } from '../git/refs.ts';
import type { Runtime } from '../runtime.ts';
import type { TaskRecord } from '../store/record.ts';
import { Memo } from '../support/concurrency.ts';
import { changesStorage } from './changes.ts';

/** By the record alone: it is finished, and left its work on a branch. */
export function hasKeptBranch({ step, released, repos }: TaskRecord): boolean {
  return step === null && !released && repos.some(({ integration, landed }) => integration === 'branch' && landed);
}

/** Whether such a branch is still there, and not merged as far as the last fetch shows. Many tasks can share a `memo`. */
export async function awaitsMerge(runtime: Runtime, record: TaskRecord, memo = new Memo()): Promise<boolean> {
  if (!hasKeptBranch(record)) return false;
  for (const { name, source, common_dir, branch, integration, integration_branch: onto } of record.repos) {
    if (integration !== 'branch' || !existsSync(source) || !existsSync(common_dir)) continue;
    const git = runtime.git(source);
    const branches = await memo.get(common_dir, () => readRefs(git, [branchRef('')]));
    const [tip, target] = [branch, onto].map((each) => branches.get(branchRef(each))?.commit);
    // A project's branch may hold only the plan and the result.
    if (
      !tip ||
      changesStorage(runtime.store, record.id)
        .read()
        ?.every(({ repo }) => repo !== name)
    )
      continue;
    if (!(target && (await holdsChangesOf(git, target, tip))) && !(await upstreamHoldsChangesOf(git, onto, tip)))
      return true;
  }
  return false;
}
