import { join } from 'node:path';
import { branchRef, contains, readRef } from '../../git/refs.ts';
import { readStored, writeStored } from '../../store/json-file.ts';
import { removeFile } from '../../support/files.ts';
import type { OpenTask } from '../../task/open-task.ts';

/** One branch that a landing moves. Its commit exists before any branch moves. */
export interface Move {
  repo: string;
  branch: string;
  from: string;
  to: string;
  /** The task's commit that it delivers. */
  tip: string;
  /** For a repo that lands again: the tree that it delivered last time, from which this landing merges. */
  since?: string;
}

function journalFile(task: OpenTask): string {
  return join(task.stateFolder, 'journal.json');
}

export function writeJournal(task: OpenTask, moves: Move[]): void {
  task.mark('landingStarted');
  writeStored(journalFile(task), { moves }, { durable: true });
}

export function closeJournal(task: OpenTask): void {
  task.mark('landingFinished', !task.scope);
  removeFile(journalFile(task));
}

export function markLanded(task: OpenTask, { repo: name, branch, from, to, tip, since }: Move): void {
  const repo = task.repos.find((candidate) => candidate.name === name)!;
  task.mark('repoLanded', repo.record, { commit: to, onto: from, tip: branch === repo.branch ? to : tip, since });
}

/** Asks git which of the journal's moves happened, whatever the record says. Returns the others. */
export async function reconcile(task: OpenTask): Promise<Move[]> {
  if (!task.record.landing) return [];
  const journal = readStored<{ moves: Move[] }>(journalFile(task), ({ moves }) => Array.isArray(moves));
  const pending: Move[] = [];
  for (const move of journal?.moves ?? []) {
    const { sourceGit: git } = task.repos.find(({ name }) => name === move.repo)!;
    const now = await readRef(git, branchRef(move.branch));
    if (now && (await contains(git, now.commit, move.to))) markLanded(task, move);
    else pending.push(move);
  }
  return pending;
}
