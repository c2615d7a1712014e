import { constants, copyFileSync, mkdirSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { statSync, symlinkSync, type Dirent } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { displayPath } from '@repoyoke/core';
import type { RawPath, SetupRequest, TaskRepo } from '@repoyoke/core';
import {
  diskPath,
  DISPOSABLE_FOLDERS,
  ifPresent,
  ignoredAmong,
  isInside,
  isReachable,
  listSome,
  lstatIfPresent,
  printableLine,
} from '@repoyoke/core/helpers';

/** The ignored files that `.worktreeinclude` names in the user's checkout, and that this checkout ignores too. */
export async function findIncludedFiles({ task, repo, checkout }: SetupRequest): Promise<RawPath[]> {
  const rules = repo.bare ? undefined : ifPresent(() => readFileSync(join(repo.source, '.worktreeinclude')));
  if (!rules) return [];

  const matches = await findMatches(repo, new TextDecoder().decode(rules));
  const wanted = matches.filter((path) => isReachable(checkout.path, path));
  // The task's base may have other ignore rules than the checkout, and a file that it does not ignore could land.
  const ignored = new Set(await ignoredAmong(checkout, wanted));
  const exposed = wanted.filter((path) => !ignored.has(path)).map((path) => repo.label(displayPath(path)));
  if (exposed.length > 0)
    task.warn(`Not copied, because ${repo.integrationBranch} does not ignore: ${printableLine(listSome(exposed))}`);
  task.keepSecret([...ignored].map((path) => join(repo.source, displayPath(path))));
  return [...ignored];
}

/** No file is replaced. An install may have run since they were found, and have left links. */
export function copyIncludedFiles({ repo, checkout: { path: root } }: SetupRequest, paths: RawPath[]): void {
  for (const path of paths)
    if (isReachable(root, path) && !lstatIfPresent(diskPath(root, path))) copy(repo, root, path);
}

async function findMatches(repo: TaskRepo, rules: string): Promise<RawPath[]> {
  const { default: ignore } = await import('ignore');
  const matcher = ignore({ ignorecase: false, allowRelativePaths: true }).add(rules);
  const namedFolders = new Set(rules.split(/[\s/]+/));
  const matches = new Set<RawPath>();

  const visit = (path: RawPath, isFolder: boolean): void => {
    const name = path.slice(path.lastIndexOf('/') + 1);
    // `.env` means the user's own, not one that some dependency ships.
    if (name === '.git' || (isFolder && DISPOSABLE_FOLDERS.has(name) && !namedFolders.has(name))) return;
    if (isFolder)
      for (const entry of readable(diskPath(repo.source, path))) visit(`${path}/${entry.name}`, entry.isDirectory());
    else if (matcher.ignores(displayPath(path))) matches.add(path);
  };
  const ignored = await repo.sourceGit.fields(['ls-files', '-z', '-o', '-i', '--exclude-standard', '--directory']);
  for (const entry of ignored) visit(entry.replace(/\/$/, ''), entry.endsWith('/'));
  return [...matches];
}

/** An ignored folder may be another user's, as a container's data volume is. */
function readable(folder: string | Buffer): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true, encoding: 'latin1' });
  } catch {
    return [];
  }
}

/** A link stays one only if it leads to a place inside the repo: a write through any other would leave the task. */
function copy(repo: TaskRepo, root: string, path: RawPath): void {
  const from = diskPath(repo.source, path);
  const to = diskPath(root, path);
  const target = lstatIfPresent(from)?.isSymbolicLink() ? readlinkSync(from) : undefined;
  const staysLink = target && !isAbsolute(target) && isInside(join(root, dirname(displayPath(path)), target), root);
  if (!staysLink && !ifPresent(() => statSync(from))?.isFile()) return;
  mkdirSync(diskPath(root, dirname(path)), { recursive: true });
  if (staysLink) symlinkSync(target, to);
  else copyFileSync(from, to, constants.COPYFILE_FICLONE);
}
