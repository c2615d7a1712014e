import type { Git, Head, RawPath } from '../contract/git.ts';
import { gitFailure } from './runner.ts';

export interface Tip {
  commit: string;
  tree: string;
}

export interface HeadWithTree extends Head {
  tree: string | null;
}

export interface MergeResult {
  /** With conflicts, it holds the markers. */
  tree: string;
  conflicts: RawPath[];
  clean: boolean;
}

export function branchRef(branch: string): string {
  return `refs/heads/${branch}`;
}

export function shortId(id: string): string {
  return id.slice(0, 8);
}

/** The refs with these names or below them, by full name. */
export async function readRefs(git: Git, names: string[]): Promise<Map<string, Tip>> {
  const lines = await git.text(['for-each-ref', '--format=%(refname) %(objectname) %(tree)', ...names]);
  const rows = lines
    .split('\n')
    .filter(Boolean)
    .map((line) => line.split(' '));
  return new Map(rows.map(([ref, commit, tree]) => [ref!, { commit: commit!, tree: tree! }]));
}

export async function readRef(git: Git, ref: string): Promise<Tip | undefined> {
  return (await readRefs(git, [ref])).get(ref);
}

export async function readHead(git: Git): Promise<HeadWithTree> {
  try {
    const lines = await git.text(['rev-parse', 'HEAD', 'HEAD^{tree}', '--symbolic-full-name', 'HEAD', '--']);
    const [commit, tree, ref] = lines.split('\n');
    return { ref: ref?.startsWith('refs/') ? ref : null, commit: commit!, tree: tree! };
  } catch (error) {
    const ref = (await git.attempt(['symbolic-ref', '--quiet', 'HEAD'])).stdout.toString().trim();
    if (!ref || (await readRef(git, ref))) throw error;
    return { ref, commit: null, tree: null };
  }
}

/** Reads the answer from the output, so that a git that fails is never taken for a "no". */
export async function contains(git: Git, tip: string, commit: string): Promise<boolean> {
  return tip === commit || (await git.text(['rev-list', '--max-count=1', commit, `^${tip}`, '--'])) === '';
}

/** False for one that `git gc` has deleted. */
export async function hasCommit(git: Git, commit: string): Promise<boolean> {
  return (await git.text(['rev-list', '--ignore-missing', '--no-walk', commit, '--'])) !== '';
}

/** Merges two commits without touching any checkout. */
export async function mergeTrees(git: Git, ours: string, theirs: string): Promise<MergeResult> {
  const args = ['merge-tree', '--write-tree', '-z', '--name-only', '--no-messages', ours, theirs];
  const result = await git.attempt(args);
  const [tree = '', ...conflicts] = result.stdout.toString('latin1').split('\0').filter(Boolean);
  // Exit code 1 means a conflict only when a tree comes with it.
  if (![0, 1].includes(result.exitCode) || !/^[0-9a-f]{40,}$/.test(tree))
    throw gitFailure(args, 'the repository', result);
  return { tree, conflicts, clean: result.exitCode === 0 };
}

/** Whether `target` holds `commit`, or all its changes, as after a squash. */
export async function holdsChangesOf(git: Git, target: string, commit: string): Promise<boolean> {
  if (await contains(git, target, commit)) return true;
  const related = (await git.attempt(['merge-base', target, commit])).exitCode === 0;
  if (!related) return false;
  const merged = await mergeTrees(git, target, commit);
  return merged.clean && merged.tree === (await git.text(['rev-parse', `${target}^{tree}`]));
}

/** `holdsChangesOf`, for the fetched copy of a branch: a merged pull request shows there first. */
export async function upstreamHoldsChangesOf(git: Git, branch: string, commit: string): Promise<boolean> {
  const upstream = await git.text(['for-each-ref', '--format=%(upstream)', branchRef(branch)]);
  const tip = await readRef(git, upstream || `refs/remotes/origin/${branch}`);
  return tip !== undefined && holdsChangesOf(git, tip.commit, commit);
}

/** Applies `update-ref --stdin` lines: all of them or none. */
export async function updateRefs(git: Git, lines: string[], reason = 'repoyoke'): Promise<void> {
  if (lines.length > 0) await git.bytes(['update-ref', '-m', reason, '--stdin'], { input: `${lines.join('\n')}\n` });
}
