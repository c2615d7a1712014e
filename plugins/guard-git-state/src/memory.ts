import { hash, randomUUID } from 'node:crypto';
import { mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { diskPath } from '@repoyoke/core';
import type { RawPath, RepoRequest, Storage } from '@repoyoke/core';

/** What the guard remembers about one subject in one repo of a task. */
export function memory<Value>(subject: string): (request: RepoRequest) => Storage<Value> {
  return ({ task, repo }) => task.storage(`guard-git-state.${repo.name}.${subject}`);
}

export function digest(value: unknown): string {
  return hash('sha256', Buffer.isBuffer(value) ? value : JSON.stringify(value));
}

/** Moves something out of the worktree into the task's private folder, and says where. */
export function setAside({ task, repo }: RepoRequest, path: RawPath): string {
  const folder = join(task.stateFolder, 'set-aside');
  const destination = join(folder, `${repo.name}-${randomUUID().slice(0, 8)}`);
  mkdirSync(folder, { recursive: true });
  renameSync(diskPath(repo.path, path), destination);
  return destination;
}
