import { copyFileSync, existsSync, mkdirSync, readdirSync, readlinkSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { RawPath } from '../contract/git.ts';
import { diskPath } from '../git/paths.ts';
import { readRefs, updateRefs } from '../git/refs.ts';
import type { Runtime } from '../runtime.ts';
import { readStored, writeStored } from '../store/json-file.ts';
import { timeStamp, type Store } from '../store/store.ts';
import { trash } from '../store/trash.ts';
import { listFolder, lstatIfPresent, movePath, removeFile } from '../support/files.ts';
import type { Worktree } from '../worktree/worktree.ts';
import type { OpenTask } from './open-task.ts';

export const RESCUE_DAYS = 14;
export const DAY_MS = 24 * 60 * 60 * 1000;
export const SET_ASIDE = 'set-aside';

/** What is stored in `rescue.json`. */
export interface Manifest {
  task: string;
  name: string;
  created_at: string;
  /** The git folders that hold refs for it. */
  repositories: string[];
  /** For a discard, which `restore` can undo: the tip that each repo's branch had. */
  tips?: Record<string, string | null>;
}

/** Where things go that would otherwise be lost: files into a folder, git objects under refs that `gc` respects. */
export class Rescue {
  readonly folder: string;
  /** For changed dependency folders, which are too large to wait for a `prune`. */
  readonly dependencies: string;
  readonly manifest: Manifest;

  constructor({ id, runtime }: OpenTask, name = `${timeStamp()}-${crypto.randomUUID().slice(0, 4)}`) {
    this.folder = rescueFolder(runtime.store, { task: id, name });
    this.dependencies = join(runtime.store.root, SET_ASIDE, `${name}-${id}`);
    this.manifest = readManifest(this.folder) ?? {
      task: id,
      name,
      created_at: new Date().toISOString(),
      repositories: [],
    };
  }

  /** The manifest is written first, so that nothing is ever saved without a record of it. */
  save(): void {
    writeStored(join(this.folder, 'rescue.json'), this.manifest, { durable: true });
  }

  placeFor(kind: 'files' | 'worktrees' | 'git', repo: string): string {
    if (!existsSync(this.folder)) this.save();
    return join(this.folder, kind, repo);
  }

  async pin(repo: Worktree, objects: string[]): Promise<void> {
    if (objects.length === 0) return;
    if (!this.manifest.repositories.includes(repo.commonDir)) this.manifest.repositories.push(repo.commonDir);
    this.save();
    await updateRefs(
      repo.sourceGit,
      [...new Set(objects)].map((id) => `update ${refPrefix(this.manifest)}/${id} ${id}`),
    );
  }

  move(repo: Worktree, path: RawPath): void {
    movePath(diskPath(repo.path, path), this.#target(repo, path));
  }

  /** `move`, to a place of its own, since `copy` may have saved the same path. */
  setAside(repo: Worktree, path: RawPath): string {
    const place = this.placeFor('files', `${repo.name}-${crypto.randomUUID().slice(0, 8)}`);
    movePath(diskPath(repo.path, path), place);
    return place;
  }

  /** False when there is nothing at the path. */
  copy(repo: Worktree, path: RawPath): boolean {
    const from = diskPath(repo.path, path);
    const stats = lstatIfPresent(from);
    if (stats?.isDirectory()) for (const name of readdirSync(from, 'latin1')) this.copy(repo, `${path}/${name}`);
    else if (stats?.isFile()) copyFileSync(from, this.#target(repo, path));
    else if (stats?.isSymbolicLink()) {
      removeFile(this.#target(repo, path));
      symlinkSync(readlinkSync(from, 'buffer'), this.#target(repo, path));
    }
    return stats !== undefined;
  }

  #target(repo: Worktree, path: RawPath): string | Buffer {
    const root = this.placeFor('files', repo.name);
    mkdirSync(diskPath(root, dirname(path)), { recursive: true });
    return diskPath(root, path);
  }
}

export function rescueFolder(store: Store, { task, name }: Pick<Manifest, 'task' | 'name'>): string {
  return join(store.root, 'rescued', task, name);
}

/** Oldest first. */
export function listRescues(store: Store, task: string): Manifest[] {
  const names = listFolder(join(store.root, 'rescued', task)).sort();
  return names
    .map((name) => readManifest(rescueFolder(store, { task, name })))
    .filter((manifest) => manifest !== undefined);
}

export async function dropRescue(runtime: Runtime, manifest: Manifest): Promise<void> {
  for (const gitDir of manifest.repositories.filter((folder) => existsSync(folder))) {
    const git = runtime.git(gitDir, { place: () => ({ GIT_DIR: gitDir }) });
    const refs = await readRefs(git, [refPrefix(manifest)]);
    await updateRefs(
      git,
      [...refs.keys()].map((ref) => `delete ${ref}`),
    );
  }
  trash(runtime.store, rescueFolder(runtime.store, manifest));
}

function refPrefix({ task, name }: Manifest): string {
  return `refs/repoyoke/rescued/${task}/${name}`;
}

function readManifest(folder: string): Manifest | undefined {
  return readStored<Manifest>(join(folder, 'rescue.json'), ({ repositories }) => Array.isArray(repositories));
}
