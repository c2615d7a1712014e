import { existsSync, lstatSync, mkdtempSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';

export function onDisk(root, path) {
  return Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, 'latin1')]);
}

/** The mode, link count and bytes of everything below a folder but its own `.git`, by path in latin1. */
export function describeTree(root, folder = '') {
  const tree = {};
  for (const name of readdirSync(onDisk(root, folder), 'latin1').toSorted()) {
    const path = folder + name;
    if (path === '.git') continue;
    const location = onDisk(root, path);
    const stats = lstatSync(location);
    const mode = stats.mode.toString(8);
    if (stats.isDirectory()) Object.assign(tree, { [path]: mode }, describeTree(root, `${path}/`));
    else tree[path] = `${mode} ${stats.nlink} ${(stats.isFile() ? readFileSync : readlinkSync)(location, 'latin1')}`;
  }
  return tree;
}

/** What plain git checks out for `main`. */
export function freshTree(workspace) {
  const folder = join(mkdtempSync(join(workspace.root, 'fresh-')), 'tree');
  workspace.git('project', 'worktree', 'add', '--quiet', '--detach', folder, 'main');
  return describeTree(folder);
}

export function expectFresh(workspace, task, fresh = freshTree(workspace)) {
  const worktree = workspace.worktree(task);
  expect(describeTree(worktree)).toEqual(fresh);
  expect(workspace.git(worktree, '--no-optional-locks', 'status', '--porcelain')).toBe('');
}

/** A plugin that acts on a worktree as it is being removed, where no guard or loss check can turn the change down. */
export function afterLossCheck(act) {
  return {
    name: 'last-change',
    apiVersion: 1,
    apply: (hooks) => hooks.removeWorktree.tap({ name: 'last-change', stage: -100 }, ({ repo }) => void act(repo)),
  };
}

/** Tells a file from a later one that got the same inode. */
export function identity(path) {
  const { ino, ctimeMs } = lstatSync(path);
  return `${ino} ${ctimeMs}`;
}

/** The `tree` folders of the spares on the shelf. */
export function spareTrees(workspace) {
  const slots = join(workspace.base, '.repoyoke/plugins/spares/slots/project');
  return existsSync(slots) ? readdirSync(slots).map((slot) => join(slots, slot, 'tree')) : [];
}
