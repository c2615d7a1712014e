import type { RawPath } from '../../contract/git.ts';
import { RepoyokeError } from '../../errors.ts';
import { mergeHeadsIn } from '../../git/git-folders.ts';
import { displayPath } from '../../git/paths.ts';
import { mergeTrees } from '../../git/refs.ts';
import { diffTrees } from '../../git/trees.ts';
import { listSome } from '../../support/text.ts';
import type { OpenTask } from '../../task/open-task.ts';
import type { Worktree } from '../../worktree/worktree.ts';

/** Refuses a merge that is under way in a worktree, for as long as one of its conflicts is open. */
export async function refuseOpenConflicts(task: OpenTask): Promise<void> {
  const labelled = async (find: (repo: Worktree, tree: string) => Promise<RawPath[]>): Promise<string[]> => {
    const found = await task.eachRepo(async (repo) => {
      const paths = repo.operation() === 'merge' ? await find(repo, (await repo.snapshots.take()).tree) : [];
      return paths.map((path) => repo.label(displayPath(path)));
    });
    return found.flat();
  };
  const marked = await labelled(filesWithMarkers);
  const untouched = (await labelled(untouchedConflicts)).filter((path) => !marked.includes(path));
  if (marked.length + untouched.length === 0) return;
  const lines = [
    marked.length > 0 && `Conflict markers are left in ${listSome(marked, 20)}.`,
    untouched.length > 0 &&
      `Nobody has settled the conflict in ${listSome(untouched, 20)}. Replace or delete each, or keep it with git add.`,
  ];
  throw new RepoyokeError('conflict', lines.filter(Boolean).join('\n'), {
    reason: 'unresolved',
    hints: [`Resolve them under ${task.folder}, or leave them to the agent. Either way:`, `repoyoke resume ${task.id}`],
  });
}

/** Only markers that neither side of the merge has, so a file that is about conflicts raises no alarm. */
async function filesWithMarkers(repo: Worktree, tree: string): Promise<RawPath[]> {
  const search = ['diff-tree', '-r', '-z', '--name-only', '--no-renames', '--diff-filter=d', '-G', '^(<{7,}|>{7,}) '];
  const sides = await Promise.all(
    ['HEAD', ...mergeHeadsIn(repo.gitDir)].map((side) => repo.git.fields([...search, side, tree])),
  );
  return sides[0]!.filter((path) => sides.every((paths) => paths.includes(path)));
}

/** A binary file, or one that a side deleted, gets no markers: git leaves one version and waits for a decision. */
async function untouchedConflicts(repo: Worktree, tree: string): Promise<RawPath[]> {
  const unmerged = new Set(
    (await repo.git.fields(['ls-files', '--unmerged', '-z'])).map((field) => field.slice(field.indexOf('\t') + 1)),
  );
  if (unmerged.size === 0) return [];
  const { tree: asLeft } = await mergeTrees(repo.sourceGit, (await repo.tip()).commit, mergeHeadsIn(repo.gitDir)[0]!);
  for (const { rawPath } of await diffTrees(repo.git, asLeft, tree)) unmerged.delete(rawPath);
  return [...unmerged];
}
