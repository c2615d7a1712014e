import { existsSync, readlinkSync, realpathSync } from 'node:fs';
import { posix } from 'node:path';
import { displayPath } from '@repoyoke/core';
import type { RawPath } from '@repoyoke/core';
import { diskPath, isInside, lstatIfPresent, parentsOf, rawPathOf } from '@repoyoke/core/helpers';
import type { Policy } from './policy.ts';

const MOST_HOPS = 4;

/** The symlinks of a worktree. Through them, a file with any name can be a protected one. */
export class Links {
  readonly #policy: Policy;
  readonly #byTarget = new Map<RawPath, RawPath[]>();
  /** The protected links whose target is outside the worktree. */
  readonly leaving: RawPath[] = [];

  constructor(root: string, paths: RawPath[], policy: Policy) {
    this.#policy = policy;
    for (const path of paths) {
      if (!lstatIfPresent(diskPath(root, path))?.isSymbolicLink()) continue;
      const target = targetOf(root, path);
      if (target === undefined) {
        if (policy.describe(path, true)) this.leaving.push(path);
      } else if (!path.startsWith(`${target}/`)) {
        this.#byTarget.set(target, [...(this.#byTarget.get(target) ?? []), path]);
      }
    }
  }

  /** As `Policy.describe`, for the path under any of its names. */
  describe(path: RawPath, isLink = false, hops = 0): string | undefined {
    const what = this.#policy.describe(path, isLink) ?? (hops > 0 ? this.#policy.describeTracked(path) : undefined);
    if (what) return hops > 0 ? `${what}, linked as ${displayPath(path)}` : what;
    if (this.#byTarget.size === 0 || hops === MOST_HOPS || this.#policy.allows(path)) return undefined;

    const names = [...parentsOf(path), path].flatMap((target) =>
      (this.#byTarget.get(target) ?? []).map((link) => link + path.slice(target.length)),
    );
    // A link to a folder decides where the links that pass through it end.
    if (isLink) for (const [target, links] of this.#byTarget) if (target.startsWith(`${path}/`)) names.push(...links);
    for (const name of names) {
      const found = this.describe(name, isLink, hops + 1);
      if (found) return found;
    }
    return undefined;
  }
}

/** Whether a link would point outside the repo once it has landed. An absolute one always does. */
export function leavesTree(root: string, link: RawPath): boolean {
  const file = diskPath(root, link);
  if (!lstatIfPresent(file)?.isSymbolicLink()) return false;
  const text = readlinkSync(file, 'latin1');
  if (posix.isAbsolute(text) || `${posix.join(posix.dirname(link), text)}/`.startsWith('../')) return true;
  return existsSync(file) && !isInside(realpathSync.native(file), root);
}

/** The path in the worktree that a link names, if it names one. */
function targetOf(root: string, link: RawPath): RawPath | undefined {
  const top = rawPathOf(root);
  const target = posix.resolve(top, posix.dirname(link), readlinkSync(diskPath(root, link), 'latin1'));
  return isInside(target, top) ? posix.relative(top, target) : undefined;
}
