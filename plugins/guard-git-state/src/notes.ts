import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { TaskRepo } from '@repoyoke/core';
import { isProcessAlive, listFolder, readIfPresent, writePrivateFile } from '@repoyoke/core/helpers';
import { digest } from './memory.ts';
import type { SettingChange, SharedState } from './shared-state.ts';

/** What tasks tell each other about a repo's shared settings. */
interface Notes {
  /** A set-up that is under way. */
  running: { pid: number; before: SharedState };
  /** What a finished set-up changed. */
  installed: { at: number; changes: SettingChange[] };
  /** A change that blocked a task and that nobody has settled. */
  open: SettingChange;
}

/** Notes of one kind. They lie in the shared git folder, where the tasks of every project find them. */
export function notes<Kind extends keyof Notes>(repo: TaskRepo, kind: Kind) {
  const folder = join(repo.commonDir, 'repoyoke', 'guard');
  const fileOf = (key: string): string => join(folder, `${kind}-${digest(key).slice(0, 16)}.json`);
  return {
    write(key: string, note: Notes[Kind]): void {
      mkdirSync(folder, { recursive: true });
      writePrivateFile(fileOf(key), JSON.stringify(note));
    },
    remove: (key: string): void => rmSync(fileOf(key), { force: true }),
    /** The notes that still hold. The others are deleted. */
    read(holds: (note: Notes[Kind]) => boolean): Notes[Kind][] {
      const names = listFolder(folder).filter((name) => name.startsWith(kind) && name.endsWith('.json'));
      return names.flatMap((name) => {
        const text = readIfPresent(join(folder, name));
        const note = text ? (JSON.parse(text) as Notes[Kind]) : undefined;
        if (note && holds(note)) return [note];
        if (text !== undefined) rmSync(join(folder, name), { force: true });
        return [];
      });
    },
  };
}

const KEPT_MS = 14 * 24 * 60 * 60 * 1000;

/** The settings as each set-up that is still running found them. */
export function runningSetups(repo: TaskRepo): SharedState[] {
  return notes(repo, 'running')
    .read(({ pid }) => isProcessAlive(pid))
    .map(({ before }) => before);
}

export function installedSince(repo: TaskRepo, time: number): SettingChange[] {
  return notes(repo, 'installed')
    .read(({ at }) => at > Date.now() - KEPT_MS)
    .flatMap(({ at, changes }) => (at >= time ? changes : []));
}
