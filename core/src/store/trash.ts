import { join } from 'node:path';
import { ifPresent, isInside, listFolder, lstatIfPresent, movePath } from '../support/files.ts';
import type { Store } from './store.ts';

// Tools such as Go leave read-only folders, which `rm` alone cannot empty. Neither program follows a link below its
// operand, and each operand is a folder that `trash` made.
const DELETE = 'for entry do rm -rf -- "$entry" || { chmod -R u+rwX "$entry"; rm -rf -- "$entry"; }; done';

/** After this long, an entry's deleter is taken to have died. */
const ABANDONED_MS = 60_000;

const waiting = new Set<string>();

/** A rename is instant whatever the size. `emptyTrash` deletes it once the command has done its work. */
export function trash(store: Store, path: string): void {
  if (!isInside(path, store.base) || path === store.base) throw new Error(`${path} is not under the worktree base.`);
  if (!lstatIfPresent(path)) return;
  const entry = join(store.root, 'trash', `${Date.now()}-${crypto.randomUUID()}`);
  waiting.add(entry);
  // Another process may be first to it.
  ifPresent(() => movePath(path, join(entry, 'content')));
}

/** Starts a process that outlives this one, for what this process trashed and what a crashed one left. */
export async function emptyTrash(store: Store, { all = false } = {}): Promise<void> {
  const folder = join(store.root, 'trash');
  const entries = listFolder(folder)
    .filter((name) => waiting.delete(join(folder, name)) || all || Date.now() - Number.parseInt(name) > ABANDONED_MS)
    .map((name) => join(folder, name));
  if (entries.length === 0) return;
  const { execa } = await import('execa');
  const args = ['-n', '19', 'sh', '-c', DELETE, 'sh', ...entries];
  execa('nice', args, { cwd: '/', detached: true, stdio: 'ignore', reject: false, cleanup: false }).unref();
}
