import type { Git, Listing, RawPath, TreeChange, TreeEntry } from '../contract/git.ts';
import { parentsOf } from './paths.ts';
import { sameEntry } from './trees.ts';

/** An entry and those after it that lie in the same folder. The bound keeps the matcher's stack small. */
const SAME_FOLDER = /\0[^\t]*\t([^\0]*)\/[^\0/]*(?=\0)(?:\0[^\t]*\t\1\/[^\0/]*(?=\0)){0,500}/g;

/** How many characters of two listings are compared at once. */
const STRETCH = 2048;

export async function listTree(git: Git, tree: string): Promise<GitListing> {
  return new GitListing((await git.bytes(['ls-tree', '-r', '-z', tree])).toString('latin1'));
}

export async function listIndex(git: Git, index: string): Promise<GitListing> {
  // Spelled as in a tree, so that `changesTo` can skip what is equal.
  const args = ['ls-files', '-z', '--format=%(objectmode) blob %(objectname)%x09%(path)'];
  return new GitListing((await git.bytes(args, { env: { GIT_INDEX_FILE: index } })).toString('latin1'));
}

/**
 * Git's own output, which is sorted by path, searched in place. An object for each file would cost more time and memory
 * than all else that a task does in a large repo.
 */
export class GitListing implements Listing {
  /** Each entry is `<mode> <type> <id>\t<path>`, and is known by the position of the NUL before it. */
  readonly #text: string;
  readonly #end: number;
  #folders: RawPath[] | undefined;

  constructor(output: string) {
    this.#text = `\0${output}`;
    this.#end = output.length;
  }

  get(path: RawPath): TreeEntry | undefined {
    const at = this.#seek(path);
    return this.#pathAt(at) === path ? this.#entryAt(at) : undefined;
  }

  has(path: RawPath): boolean {
    return this.#pathAt(this.#seek(path)) === path;
  }

  hasBelow(folder: RawPath): boolean {
    return this.#pathAt(this.#seek(`${folder}/`))?.startsWith(`${folder}/`) === true;
  }

  *paths(): Generator<RawPath> {
    for (let at = 0; at < this.#end; at = this.#next(at)) yield this.#pathAt(at)!;
  }

  withMode(mode: string): RawPath[] {
    return this.#containing(`\0${mode} `);
  }

  endingIn(text: RawPath): RawPath[] {
    return this.#containing(`${text}\0`);
  }

  folders(): readonly RawPath[] {
    if (this.#folders) return this.#folders;
    const folders = new Set<RawPath>();
    for (const [, folder] of this.#text.matchAll(SAME_FOLDER))
      for (const path of parentsOf(`${folder}/`)) folders.add(path);
    return (this.#folders = [...folders]);
  }

  /** The names of the files that lie directly in a folder, which is given as `a/b/` or, for the top, as nothing. */
  namesIn(prefix: RawPath): Set<RawPath> {
    const names = new Set<RawPath>();
    for (let at = this.#seek(prefix), path; (path = this.#pathAt(at))?.startsWith(prefix);) {
      const slash = path.indexOf('/', prefix.length);
      if (slash === -1) names.add(path.slice(prefix.length));
      // `0` is the character after `/`, so this skips the whole subfolder.
      at = slash === -1 ? this.#next(at) : this.#seek(`${path.slice(0, slash)}0`);
    }
    return names;
  }

  with(changes: readonly TreeChange[]): GitListing {
    if (changes.length === 0) return this;
    const pieces: string[] = [];
    let copied = 0;
    for (const { rawPath, after } of changes.toSorted((a, b) => (a.rawPath < b.rawPath ? -1 : 1))) {
      const at = this.#seek(rawPath);
      pieces.push(this.#text.slice(copied + 1, at + 1), after ? `${after.mode} blob ${after.id}\t${rawPath}\0` : '');
      copied = this.#pathAt(at) === rawPath ? this.#next(at) : at;
    }
    return new GitListing(pieces.join('') + this.#text.slice(copied + 1));
  }

  /** Of a path that is in conflict in `other`, the last stage counts. */
  changesTo(other: GitListing): TreeChange[] {
    const changes: TreeChange[] = [];
    for (let [here, there] = [0, 0]; other !== this && (here < this.#end || there < other.#end);) {
      const stretch = this.#text.slice(here, this.#text.lastIndexOf('\0', here + STRETCH) + 1);
      if (stretch.length > 1 && other.#text.slice(there, there + stretch.length) === stretch) {
        [here, there] = [here + stretch.length - 1, there + stretch.length - 1];
        continue;
      }
      const [ours, theirs] = [this.#pathAt(here), other.#pathAt(there)];
      const rawPath = ours === undefined || (theirs !== undefined && theirs < ours) ? theirs! : ours;
      let [before, after]: (TreeEntry | null)[] = [null, null];
      for (; this.#pathAt(here) === rawPath; here = this.#next(here)) before = this.#entryAt(here);
      for (; other.#pathAt(there) === rawPath; there = other.#next(there)) after = other.#entryAt(there);
      if (!sameEntry(before, after)) changes.push({ rawPath, before: before!, after: after! });
    }
    return changes;
  }

  /** The first entry that does not sort before `path`. */
  #seek(path: RawPath): number {
    let [low, high] = [0, this.#end];
    while (low < high) {
      const middle = this.#text.lastIndexOf('\0', (low + high) >>> 1);
      if (this.#pathAt(middle)! < path) low = this.#next(middle);
      else high = middle;
    }
    return low;
  }

  #containing(marker: string): RawPath[] {
    const paths: RawPath[] = [];
    for (let at = this.#text.indexOf(marker); at !== -1; at = this.#text.indexOf(marker, at + 1))
      paths.push(this.#pathAt(this.#text.lastIndexOf('\0', at))!);
    return paths;
  }

  #next(at: number): number {
    return this.#text.indexOf('\0', at + 1);
  }

  #pathAt(at: number): RawPath | undefined {
    return at < this.#end ? this.#text.slice(this.#text.indexOf('\t', at) + 1, this.#next(at)) : undefined;
  }

  #entryAt(at: number): TreeEntry {
    const [mode, , id] = this.#text.slice(at + 1, this.#text.indexOf('\t', at)).split(' ');
    return { mode: mode!, id: id! };
  }
}
