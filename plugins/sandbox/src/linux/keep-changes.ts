import type { CacheToKeep } from './mount-caches.ts';

/**
 * Copies what a command wrote in a layered cache to the project's own. A lasting top layer would do without this, but
 * commands that run at once cannot share one, and Linux flushes the whole disk to unmount it. The relay runs this
 * function's text, so it can import nothing.
 */
export function keepChanges({ path, keepIn }: CacheToKeep, since: number): void {
  const fs = process.getBuiltinModule('node:fs');
  // File times come from a coarser clock.
  const earliest = since - 20;
  const suffix = `.${Math.random().toString(36).slice(2)}.partial`;

  function copy(from: string, to: string): void {
    const stats = fs.lstatSync(from);
    if (stats.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(from), to);
    else if (stats.isFile()) {
      fs.copyFileSync(from, to);
      fs.utimesSync(to, stats.atime, stats.mtime);
    } else if (stats.isDirectory()) {
      fs.mkdirSync(to);
      for (const name of changedIn(from)) copy(`${from}/${name}`, `${to}/${name}`);
    }
  }

  /** A change makes every folder above it new in the top layer, so no other needs to be entered. */
  function changedIn(folder: string): string[] {
    const { dev } = fs.statSync(folder);
    return fs.readdirSync(folder).filter((name) => {
      const stats = fs.lstatSync(`${folder}/${name}`);
      return stats.ctimeMs >= earliest && !(stats.isDirectory() && stats.dev !== dev);
    });
  }

  /** Each new file or folder appears whole, since other commands may be reading. */
  function merge(from: string, to: string): void {
    for (const name of changedIn(from)) {
      const [source, target] = [`${from}/${name}`, `${to}/${name}`];
      if (fs.lstatSync(target, { throwIfNoEntry: false })?.isDirectory()) merge(source, target);
      else
        try {
          copy(source, target + suffix);
          fs.renameSync(target + suffix, target);
        } catch {
          fs.rmSync(target + suffix, { recursive: true, force: true });
        }
    }
  }

  try {
    merge(path, keepIn);
  } catch {
    // What a cache lacks is fetched again.
  }
}
