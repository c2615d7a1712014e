import type { CountedChange, Git, TreeChange } from '../contract/git.ts';
import { isOnBranch, peekRef } from '../git/git-folders.ts';
import { listTree, type GitListing } from '../git/listing.ts';
import { readHead, readRef, type HeadWithTree, type Tip } from '../git/refs.ts';
import { countChanges, diffTrees } from '../git/trees.ts';
import { Memo } from '../support/concurrency.ts';

/**
 * What is known of one repo's commits and trees. Objects never change, so nothing here is ever forgotten. Refs do
 * change: git is spared only when the ref's own file names a commit that is known.
 */
export class History {
  readonly #commonDir: string;
  readonly #git: () => Git;
  readonly #trees = new Map<string, string>();
  readonly #firstParents = new Map<string, string>();
  readonly #diffs = new Memo();
  #listed: { tree: string; files: Promise<GitListing> } | undefined;

  constructor(commonDir: string, git: () => Git) {
    this.#commonDir = commonDir;
    this.#git = git;
  }

  learn({ commit, tree }: Tip, firstParent?: string): void {
    this.#trees.set(commit, tree);
    if (firstParent) this.#firstParents.set(commit, firstParent);
  }

  async treeOf(commit: string): Promise<string> {
    if (!this.#trees.has(commit))
      this.learn({ commit, tree: await this.#git().text(['rev-parse', `${commit}^{tree}`]) });
    return this.#trees.get(commit)!;
  }

  /** The commit, and its first parents for as far as this command has made them. */
  knownLine(commit: string): string[] {
    const parent = this.#firstParents.get(commit);
    return [commit, ...(parent ? this.knownLine(parent) : [])];
  }

  /** Whether first parents alone lead from `tip` to `ancestor`. */
  async continues(tip: string, ancestor: string): Promise<boolean> {
    if (this.knownLine(tip).includes(ancestor)) return true;
    const line = await this.#git().text(['rev-list', '--first-parent', '--parents', tip, `^${ancestor}`, '--']);
    return line.split('\n').at(-1)!.split(' ')[1] === ancestor;
  }

  /** `git` works in `gitDir`, whose HEAD is most likely on `ref`. */
  async head(git: Git, gitDir: string, ref: string): Promise<HeadWithTree> {
    const known = this.#known(isOnBranch(gitDir, ref) ? peekRef(this.#commonDir, ref) : undefined);
    if (known) return { ref, ...known };
    const head = await readHead(git);
    if (head.commit && head.tree) this.learn({ commit: head.commit, tree: head.tree });
    return head;
  }

  async branch(git: Git, ref: string): Promise<Tip | undefined> {
    const tip = this.#known(peekRef(this.#commonDir, ref)) ?? (await readRef(git, ref));
    if (tip) this.learn(tip);
    return tip;
  }

  /** Between commits or trees, given by their ids. */
  diff(from: string, to: string): Promise<TreeChange[]> {
    const trees = this.#treesOf(from, to);
    const counted = this.#diffs.peek<TreeChange[]>(`counted ${trees}`);
    return counted ?? this.#diffs.get(`plain ${trees}`, () => diffTrees(this.#git(), ...trees));
  }

  /** The files of a tree. Applying a few changes to the last listing is quicker than listing a large tree again. */
  list(tree: string): Promise<GitListing> {
    const last = this.#listed;
    if (last?.tree === tree) return last.files;
    const afresh = (): Promise<GitListing> => listTree(this.#git(), tree);
    // After a person's rebase, `git gc` may have deleted the tree that was listed.
    const files = last
      ? last.files.then(async (known) => known.with(await this.diff(last.tree, tree))).catch(afresh)
      : afresh();
    this.#listed = { tree, files };
    files.catch(() => (this.#listed = undefined));
    return files;
  }

  /** `diff`, with line counts. */
  async count(from: string, to: string): Promise<CountedChange[]> {
    const trees = this.#treesOf(from, to);
    return trees[0] === trees[1] ? [] : this.#diffs.get(`counted ${trees}`, () => countChanges(this.#git(), ...trees));
  }

  #treesOf(from: string, to: string): [string, string] {
    return [this.#trees.get(from) ?? from, this.#trees.get(to) ?? to];
  }

  #known(commit: string | undefined): Tip | undefined {
    const tree = commit && this.#trees.get(commit);
    return tree ? { commit, tree } : undefined;
  }
}
