import { join } from 'node:path';
import { readIfPresent } from '@repoyoke/core';

export interface ReflogEntry {
  commit: string;
  message: string;
}

/** Oldest first. Read from the file, which spares every run several git calls. */
export function readReflog(gitFolder: string, ref: string): ReflogEntry[] {
  const text = readIfPresent(join(gitFolder, 'logs', ref)) ?? '';
  return Array.from(text.matchAll(/^\w+ (\w+) [^\t\n]*\t?(.*)$/gm), ([, commit, message]) => ({
    commit: commit!,
    message: message!,
  }));
}
