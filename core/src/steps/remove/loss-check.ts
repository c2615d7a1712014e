import { existsSync, readFileSync } from 'node:fs';
import type { Listing, RawPath } from '../../contract/git.ts';
import { messageOf } from '../../errors.ts';
import { diskPath, displayPath, parentsOf, rawPathOf } from '../../git/paths.ts';
import { upstreamHoldsChangesOf, type Tip } from '../../git/refs.ts';
import { SUBMODULE_MODE } from '../../git/trees.ts';
import { otherCheckoutOf, withWorktreeList } from '../../git/worktrees.ts';
import { lstatIfPresent, statSignature } from '../../support/files.ts';
import { listSome } from '../../support/text.ts';
import { isDelivered } from '../../task/delivered.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { strayCommits } from '../../worktree/stray-commits.ts';
import { isCleanSubmodule, submodulesWithOwnCommits } from '../../worktree/submodule-work.ts';
import type { Worktree } from '../../worktree/worktree.ts';

const LARGEST_HAND_MADE = 1024 * 1024;

/** What removing one worktree and its branch would take with it. */
export interface Holdings {
  repo: Worktree;
  /** Why it must stay. Anything that could not be read counts too. */
  work: string[];
  tip: string | null;
  /** `integration: branch` delivers by keeping the branch. */
  keepBranch: boolean;
  /** Ignored files that were made or edited since set-up. They are rescued, and block nothing. */
  leftovers: RawPath[];
  /** What set-up changed. It is rescued without a word, in case a person made the change while set-up ran. */
  fromSetup: RawPath[];
  /** Ignored files that appeared while set-up ran, and that a person may have made. They are rescued without a word too. */
  doubtful: RawPath[];
  /** The ignored dependency, cache and build folders, which the check does not enter. */
  toolFolders: RawPath[];
  /** Git objects that only this worktree or its branch refers to. */
  strays: string[];
  /** The snapshot's index. */
  index?: string;
}

/** The one loss check. It takes git's own refusals for no safety net. */
export function assessTask(task: OpenTask, { keepBranches }: { keepBranches: boolean }): Promise<Holdings[]> {
  return task.eachRepo((repo) => assess(task, repo, keepBranches));
}

export function describeWork(holdings: Holdings[]): string[] {
  return holdings.flatMap(({ repo, work }) => work.map((reason) => `${repo.name}: ${reason}`));
}

async function assess(task: OpenTask, repo: Worktree, keepBranches: boolean): Promise<Holdings> {
  const holdings: Holdings = {
    repo,
    work: [],
    tip: null,
    keepBranch: false,
    leftovers: [],
    fromSetup: [],
    doubtful: [],
    toolFolders: [],
    strays: [],
  };
  if (!existsSync(repo.commonDir)) return { ...holdings, work: [`its repository is no longer at ${repo.source}`] };

  const tip = (await isAnothersBranch(repo)) ? undefined : await repo.readBranch(repo.ref);
  const target = (await repo.readBranch(repo.integrationRef))?.commit;
  if (tip) await assessBranch(holdings, tip, target, keepBranches);
  if (repo.record.stage === 'planned') {
    // Its checkout was cut short, so git cannot tell a person's file from one of its own.
    holdings.leftovers = repo.contents().map(rawPathOf);
    return holdings;
  }
  if (repo.isPresent() && !repo.isLinked())
    holdings.work.push(`${repo.record.path} is no longer the worktree that git registered`);
  if (repo.isUsable()) {
    await assessFiles(task, holdings, target).catch((error) =>
      holdings.work.push(`it could not be read: ${messageOf(error)}`),
    );
  }
  for (const name of repo.isRegistered() ? await submodulesWithOwnCommits(repo) : [])
    holdings.work.push(`the submodule ${name} has commits that exist nowhere else`);
  holdings.strays.push(...(await strayCommits(repo, tip?.commit, target)));
  return holdings;
}

/** Another project may have taken the name before this task got to make its branch. */
async function isAnothersBranch(repo: Worktree): Promise<boolean> {
  if (repo.record.git_dir !== null) return false;
  return (await withWorktreeList(repo, () => otherCheckoutOf(repo, repo.ref, repo.record.path))) !== undefined;
}

async function assessBranch(
  holdings: Holdings,
  tip: Tip,
  target: string | undefined,
  keepBranches: boolean,
): Promise<void> {
  const { repo } = holdings;
  holdings.tip = tip.commit;
  const here = await isDelivered(repo, tip, target);
  const delivered = here || (await upstreamHoldsChangesOf(repo.sourceGit, repo.integrationBranch, tip.commit));
  // A project's branch may hold only the plan and the result, which go with the products' kept branches.
  const holdsRecords = repo.isProject && repo.record.landed !== null;
  holdings.keepBranch = keepBranches && repo.integration === 'branch' && (!delivered || holdsRecords);
  if (!delivered && !holdings.keepBranch)
    holdings.work.push(`${repo.branch} has commits that ${repo.integrationBranch} lacks`);
}

async function assessFiles(task: OpenTask, holdings: Holdings, target: string | undefined): Promise<void> {
  const { repo, work, strays } = holdings;
  const names = (paths: RawPath[]): string => listSome(paths.map(displayPath));
  const operation = repo.operation();
  if (operation) work.push(`a ${operation} is under way`);
  const { commit, tree: headTree, ref } = await repo.head();
  if (!commit || !headTree) return void work.push('its branch has no commit');
  if (ref === null && !(await isDelivered(repo, { commit, tree: headTree }, target)))
    work.push('it has commits on no branch');

  const [snapshot, { tracked, untracked, nestedGit, disposable }] = await Promise.all([
    repo.snapshots.take(),
    repo.inventory(),
  ]);
  const { tree, index, stagedOnly, stagedTree } = snapshot;
  holdings.index = index;
  holdings.toolFolders = disposable;
  const uncommitted = tree === headTree ? [] : await repo.changesBetween(headTree, tree);
  if (uncommitted.length > 0) work.push(`uncommitted changes in ${names(uncommitted.map(({ rawPath }) => rawPath))}`);
  if (stagedOnly.length > 0) work.push(`staged changes in ${names(stagedOnly)}`);
  if (uncommitted.length + stagedOnly.length > 0) strays.push(tree, stagedTree);

  const { untracked: fromSetup = {}, changes: setupChanges = {} } = repo.afterSetup.read() ?? {};
  holdings.fromSetup = Object.keys(setupChanges).filter(
    (path) => !parentsOf(path).some((folder) => disposable.includes(folder)),
  );
  const inSnapshot = new Set((await repo.history.diff(stagedTree, tree)).map(({ rawPath }) => rawPath));
  const isNew = (path: RawPath): boolean =>
    !inSnapshot.has(path) && fromSetup[path] !== statSignature(diskPath(repo.path, path));
  const submoduleOf = (path: RawPath): RawPath | undefined =>
    parentsOf(path).find((parent) => tracked.get(parent)?.mode === SUBMODULE_MODE);
  const unseen = [...untracked, ...nestedGit].filter(isNew);
  holdings.leftovers = unseen.filter((path) => !submoduleOf(path));
  holdings.doubtful = untracked.filter(
    (path) => !inSnapshot.has(path) && !isNew(path) && mayBeHandMade(repo, tracked, path),
  );
  for (const folder of new Set(unseen.flatMap((path) => submoduleOf(path) ?? []))) {
    const files = unseen.filter((path) => path.startsWith(`${folder}/`));
    // As after an update. They are saved all the same, since flags and ignore rules there may hide work.
    if (await isCleanSubmodule(task.runtime, repo, folder)) holdings.fromSetup = [...holdings.fromSetup, ...files];
    else work.push(`files in a submodule's folder: ${names(files)}`);
  }
}

/** A small file beside tracked ones, such as `.env`, unless the user's checkout has the same. */
function mayBeHandMade(repo: Worktree, tracked: Listing, path: RawPath): boolean {
  const folder = parentsOf(path).at(-1);
  if (folder && !tracked.hasBelow(folder)) return false;
  const [here, inCheckout] = [repo.path, repo.source].map((root) => {
    const stats = lstatIfPresent(diskPath(root, path));
    return stats?.isFile() && stats.size <= LARGEST_HAND_MADE ? readFileSync(diskPath(root, path)) : undefined;
  });
  return here !== undefined && !inCheckout?.equals(here);
}
