import { hash } from 'node:crypto';
import type { RepoRequest, Storage } from '@repoyoke/core';

/** What the guard remembers about one subject in one repo of a task. */
export function memory<Value>(subject: string): (request: RepoRequest) => Storage<Value> {
  return ({ task, repo }) => task.storage(`guard-git-state.${repo.name}.${subject}`);
}

export function digest(value: unknown): string {
  return hash('sha256', Buffer.isBuffer(value) ? value : JSON.stringify(value));
}
