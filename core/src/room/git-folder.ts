import { appendFileSync, copyFileSync, existsSync, mkdirSync, readlinkSync } from 'node:fs';
import { statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { userPath } from '../config/locate.ts';
import type { Environment } from '../contract/agent.ts';
import type { GitConfigEntry } from '../contract/git.ts';
import { isReachable, rawPathOf } from '../git/paths.ts';
import { gitConfigText, settingOf } from '../git/settings.ts';
import { copyIndex, ifPresent, isInside, listFolder, lstatIfPresent } from '../support/files.ts';
import { isSecretName } from '../support/known-secrets.ts';
import { redact } from '../support/redact.ts';
import type { Worktree } from '../worktree/worktree.ts';
import type { RoomCheckout } from './room-checkout.ts';

// A room's checkout gets a new git folder for each use, which borrows the repo's objects. Tools may do there what they
// like, since nothing of it is read again or reaches the user's repository.

/** Settings that tie a repository to its own files, fetch by themselves, or may hold a login. */
const LEFT_OUT =
  /^(core\.(repositoryformatversion|bare|worktree|hookspath|fsmonitor|sparsecheckout.*|splitindex)$|(extensions|index|include|includeif|credential|http|url|lfs|branch|submodule|maintenance)\.|remote\..*\.(promisor|partialclonefilter|pushurl|proxy)$)/;
const COPIED = ['shallow', 'info/exclude', 'info/attributes'];

export interface RoomHooks {
  /** The folder of the user's hooks. */
  from: string;
  /** The room's `core.hooksPath`. */
  path: string | undefined;
  /** The tracked hooks that the task has changed or deleted. */
  changed: string[];
}

/** Its branch is the task's, at `head`. The index holds what the checkout does. Without `hooks` it has none, as a new clone. */
export async function makeGitFolder(checkout: RoomCheckout, head: string, hooks: RoomHooks | undefined): Promise<void> {
  const { repo, path } = checkout;
  const gitDir = join(path, '.git');
  const names = ['refs/tags', 'refs/remotes', repo.integrationRef];
  const refs = await repo.git.text(['for-each-ref', '--format=%(objectname) %(refname)', ...names]);
  const files = {
    HEAD: `ref: ${repo.ref}\n`,
    [repo.ref]: `${head}\n`,
    'packed-refs': refs && `${refs}\n`,
    'objects/info/alternates': `${join(repo.commonDir, 'objects')}\n`,
    config: configText(await repo.gitConfig(), hooks?.path),
  };
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(gitDir, name)), { recursive: true });
    writeFileSync(join(gitDir, name), text);
  }
  for (const name of ['info', 'hooks']) mkdirSync(join(gitDir, name));
  for (const name of COPIED) copyMissing(join(repo.commonDir, name), gitDir, name);
  copyIndex(checkout.index, join(gitDir, 'index'));
  // Hooks that the tree does not have, such as those that an installer wrote, are the user's own.
  if (hooks) copyMissing(hooks.from, path, hooks.path ?? '.git/hooks', hooks.changed);
}

/** A rule that ignores a folder does not ignore a link in its place, and a hook may stage all that it finds. */
export function ignoreLinks({ path }: RoomCheckout, links: readonly string[]): void {
  for (const link of links.filter((place) => isInside(place, path)))
    appendFileSync(join(path, '.git/info/exclude'), `\n/${relative(path, link).replaceAll(/[\\*?[ ]/g, '\\$&')}\n`);
}

/** Where git finds the hooks of the user's checkout. */
export function userHooksFolder(repo: Worktree, config: GitConfigEntry[], env: Environment): string {
  const configured = settingOf(config, 'core.hookspath');
  return configured ? userPath(configured, repo.source, env) : join(repo.commonDir, 'hooks');
}

/** The room's `core.hooksPath`, if the user has set one. A folder outside their checkout is copied into the room. */
export function hooksPathIn(repo: Worktree, config: GitConfigEntry[], env: Environment): string | undefined {
  if (!settingOf(config, 'core.hookspath')) return undefined;
  const folder = userHooksFolder(repo, config, env);
  return !repo.bare && folder !== repo.source && isInside(folder, repo.source)
    ? relative(repo.source, folder)
    : '.git/hooks';
}

function configText(config: GitConfigEntry[], hooksPath: string | undefined): string {
  const format = settingOf(config, 'extensions.objectformat');
  const own = config.filter(({ scope, key }) => ['local', 'worktree'].includes(scope) && !LEFT_OUT.test(key));
  const entries = [
    { key: 'core.repositoryformatversion', value: format ? '1' : '0' },
    { key: 'gc.auto', value: '0' },
    ...(format ? [{ key: 'extensions.objectformat', value: format }] : []),
    ...(hooksPath ? [{ key: 'core.hookspath', value: hooksPath }] : []),
    ...own.map(({ key, value }) => ({ key, value: value.replace(/(?<=^https?:\/\/)[^/]*@/, '') })),
  ];
  return gitConfigText(entries.filter(({ key, value }) => !holdsSecret(key, value)));
}

function holdsSecret(key: string, value: string): boolean {
  return isSecretName(key.slice(key.lastIndexOf('.') + 1)) || redact(value, []) !== value;
}

/** Copies files to `name` under `root`, but none that is there. A link stays one if it finds its target in the room. */
function copyMissing(from: string, root: string, name: string, leftOut: string[] = []): void {
  if (leftOut.includes(name)) return;
  const to = join(root, name);
  const stats = ifPresent(() => statSync(from));
  if (stats?.isDirectory()) {
    for (const entry of listFolder(from))
      if (!entry.endsWith('.sample')) copyMissing(join(from, entry), root, join(name, entry), leftOut);
  } else if (stats?.isFile() && !lstatIfPresent(to) && isReachable(root, rawPathOf(name))) {
    mkdirSync(dirname(to), { recursive: true });
    const target = lstatIfPresent(from)!.isSymbolicLink() ? readlinkSync(from) : undefined;
    const leadsTo = target && resolve(dirname(to), target);
    if (leadsTo && isInside(leadsTo, root) && existsSync(leadsTo)) symlinkSync(target, to);
    else copyFileSync(from, to);
  }
}
