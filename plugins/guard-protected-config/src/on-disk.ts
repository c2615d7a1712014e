import { hash } from 'node:crypto';
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { displayPath } from '@repoyoke/core';
import type { CheckRequest, RawPath, RepoRequest, RevertOutcome, RevertRequest, Storage } from '@repoyoke/core';
import { diskPath, isReachable, lstatIfPresent, SYMLINK_MODE } from '@repoyoke/core/helpers';
import { filesUnder, fingerprintOf, patchOf, readRaw } from './files.ts';
import type { RawFile } from './files.ts';
import { covering } from './globs.ts';
import { nameOf } from './policy.ts';
import { DROPPED_BY_AGENTS, GENERATED_FOLDERS, INSTALLED_HOOKS } from './rules.ts';
import { inTree } from './view.ts';
import type { View } from './view.ts';

/** The protected files that no snapshot shows. */
interface Unseen {
  untracked: [RawPath, RawFile][];
  /** Each protected link that leaves the worktree: its own fingerprint, and that of what is behind it. */
  leaving: { rawPath: RawPath; link: string; behind: string }[];
}

const IGNORED = 'while ignored by git';
const BEHIND_LINK = 'What this link leads to, outside the worktree, changed';

const isDropped = covering(DROPPED_BY_AGENTS);
const isInstalledHook = covering(INSTALLED_HOOKS);

function baseline({ task, repo }: RepoRequest): Storage<Unseen> {
  return task.storage(`guard-protected-config.${repo.name}.unseen`);
}

export function captureOnDisk(request: RepoRequest, view: View): void {
  const root = request.repo.path;
  const untracked = readUntracked(root, view);
  const leaving = view.links.leaving.map((rawPath) => ({
    rawPath,
    link: fingerprintOf(readRaw(root, rawPath)),
    behind: fingerprintBehind(root, rawPath, view),
  }));
  if (untracked.length + leaving.length > 0) baseline(request).write({ untracked, leaving });
}

export async function checkOnDisk(request: CheckRequest, view: View): Promise<void> {
  const { repo, report } = request;
  const start = baseline(request).read();
  const changed = new Set(request.changes.map(({ rawPath }) => rawPath));
  const [before, after] = [new Map(start?.untracked), new Map(readUntracked(repo.path, view, changed))];

  const suspects = [...new Set([...before.keys(), ...after.keys()])].filter((path) => {
    if (changed.has(path) || !view.links.describe(path, true)) return false;
    const now = fingerprintOf(after.get(path) ?? readRaw(repo.path, path));
    if (now === fingerprintOf(before.get(path))) return false;
    return !(
      after.has(path) &&
      isInstalledHook(displayPath(path)) &&
      now === fingerprintOf(readRaw(repo.source, path))
    );
  });
  // A file that the index lacks may still be in the snapshot, unchanged.
  const seen = await inTree(repo.git, request.tree!, suspects);
  for (const rawPath of suspects.filter((path) => !seen.has(path))) {
    const [old, now] = [before.get(rawPath), readRaw(repo.path, rawPath)];
    report({
      rawPath,
      message: `${old ? (now ? 'Changed' : 'Deleted') : 'Added'} ${IGNORED} (${view.links.describe(rawPath, true)})`,
      reason: 'ignored',
      fingerprint: fingerprintOf(now),
      diff: await patchOf(rawPath, old, now),
    });
  }

  for (const { rawPath, link, behind } of start?.leaving ?? []) {
    // A link that was itself changed has its own finding, and may now lead anywhere.
    if (fingerprintOf(readRaw(repo.path, rawPath)) !== link) continue;
    const fingerprint = fingerprintBehind(repo.path, rawPath, view);
    if (fingerprint !== behind) report({ rawPath, message: BEHIND_LINK, reason: 'behind-link', fingerprint });
  }
}

/** Puts an ignored file back as set-up left it. Core undoes the files that the snapshot shows. */
export function revertOnDisk(request: RevertRequest): RevertOutcome | undefined {
  const { repo, finding } = request;
  const { rawPath, reason } = finding;
  if (reason === 'behind-link')
    return { reverted: false, message: 'The file is outside the worktree: undo the change there' };
  if (!rawPath || reason !== 'ignored') return undefined;

  const old = new Map(baseline(request).read()?.untracked).get(rawPath);
  if (old && old.content === undefined) return { reverted: false, message: 'The file was too large to keep a copy of' };
  const file = diskPath(repo.path, rawPath);
  if (lstatIfPresent(file)?.isDirectory() || !isReachable(repo.path, rawPath)) {
    return { reverted: false, message: 'A folder or a link now stands in the way: move it first' };
  }

  rmSync(file, { force: true });
  if (!old) return { reverted: true, message: 'The file is gone, as it was after set-up' };
  const content = Buffer.from(old.content!, 'base64');
  mkdirSync(diskPath(repo.path, dirname(rawPath)), { recursive: true });
  if (old.mode === SYMLINK_MODE) symlinkSync(content, file);
  else writeFileSync(file, content, { mode: old.mode === '100755' ? 0o700 : 0o600 });
  return { reverted: true, message: 'The file is back as set-up left it' };
}

function readUntracked(root: string, view: View, skipped?: ReadonlySet<RawPath>): Unseen['untracked'] {
  const { policy, inventory, links } = view;
  const clones = new Set(inventory.nestedGit.map((path) => path.slice(0, -'/.git'.length)));
  const isForeign = (folder: RawPath): boolean => clones.has(folder) || GENERATED_FOLDERS.has(nameOf(folder));
  // The inventory enters no folder called `build` or `dist`, not even a protected one.
  const unentered = inventory.disposable
    .filter((folder) => /^[a-z]+$/.test(nameOf(folder)) && policy.describe(folder, true))
    .flatMap((folder) => filesUnder(root, folder));

  const untracked: Unseen['untracked'] = [];
  for (const path of [...inventory.untracked, ...unentered]) {
    if (skipped?.has(path) || !links.describe(path, true)) continue;
    if (isDropped(displayPath(path)) || policy.foreignFolder(path, isForeign)) continue;
    const file = readRaw(root, path);
    if (file && links.describe(path, file.mode === SYMLINK_MODE)) untracked.push([path, file]);
  }
  return untracked;
}

function fingerprintBehind(root: string, link: RawPath, { policy }: View): string {
  const files = filesUnder(root, link).filter((path) => policy.describe(path));
  const listing = files.map((path) => [path, fingerprintOf(readRaw(root, path, { follow: true }))]);
  return hash('sha256', JSON.stringify(listing));
}
