import { createHash } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, writePrivateFile } from '@repoyoke/core/helpers';
import { readInstall, type Install } from './install.ts';

/** The sealed installs in the worktrees of unfinished tasks, a file for each. */
export class InstallsInUse {
  readonly #folder: string;

  constructor(dataFolder: string) {
    this.#folder = join(dataFolder, 'in-use');
  }

  add(install: Install): void {
    writePrivateFile(this.#file(install.checkout), JSON.stringify(install));
  }

  find(worktree: string): Install | undefined {
    return readInstall(this.#file(worktree));
  }

  remove(worktree: string): Install | undefined {
    const install = this.find(worktree);
    rmSync(this.#file(worktree), { force: true });
    return install;
  }

  *withKey(key: string): Generator<Install> {
    for (const name of listFolder(this.#folder).filter((file) => file.endsWith('.json'))) {
      const install = readInstall(join(this.#folder, name));
      // A discarded task goes without a word to this plugin.
      if (install && !existsSync(install.checkout)) this.remove(install.checkout);
      else if (install?.key === key) yield install;
    }
  }

  #file(worktree: string): string {
    return join(this.#folder, `${createHash('sha256').update(worktree).digest('hex')}.json`);
  }
}
