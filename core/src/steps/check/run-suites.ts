import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { CommandRun } from '../../contract/report.ts';
import { displayPath } from '../../git/paths.ts';
import { tryLock } from '../../process/lock.ts';
import type { Furnished } from '../../room/furnishing.ts';
import { allOnceSettled } from '../../support/concurrency.ts';
import { listSome, showCommand } from '../../support/text.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { runAsStep } from '../../task/repo-command.ts';
import { probeConfinement } from '../../task/run-in-task.ts';
import type { Worktree } from '../../worktree/worktree.ts';

interface Suites {
  repos: readonly Worktree[];
  /** Ends each log's name. */
  label: string;
  /** Whether the repo's next command still runs after this one has failed. */
  goesOn(run: CommandRun): boolean;
  /** Only the commands up to this one matter. */
  upTo?(repo: Worktree): string;
}

/** Runs the repos' validations in a furnished room, each repo's in order. A failed set-up comes first in its repo's runs. */
export async function runSuites(task: OpenTask, room: Furnished, suites: Suites): Promise<CommandRun[]> {
  const suiteOf = (repo: Worktree): Promise<CommandRun[]> => runSuite(task, room, repo, suites);
  const busy = suites.repos.filter(({ validate }) => validate.length > 0);
  // Commands that share a network would meet on the task's ports.
  if (busy.length > 1 && (await probeConfinement(task)).isolated)
    return (await allOnceSettled(suites.repos.map(suiteOf))).flat();
  const runs: CommandRun[] = [];
  for (const repo of suites.repos) runs.push(...(await suiteOf(repo)));
  return runs;
}

async function runSuite(
  task: OpenTask,
  room: Furnished,
  repo: Worktree,
  { label, goesOn, upTo }: Suites,
): Promise<CommandRun[]> {
  const failedSetup = room.failures.get(repo);
  const runs = failedSetup ? [failedSetup] : [];
  for (const [position, spec] of repo.validate.entries()) {
    const last = runs.at(-1);
    if (last && (last.command === upTo?.(repo) || !(last.passed || goesOn(last)))) break;
    const log = task.logFile(`validate-${repo.name}-${position + 1}${label && `-${label}`}`);
    const command = task.redact(showCommand(spec)) + (label && ` (${label})`);
    runs.push(await inValidationSlot(task, () => runAsStep(task, repo, 'validation', { spec, log, room }, command)));
  }
  const changed = runs.length > 0 && !room.holdsBaseCode ? await room.checkouts.get(repo)!.modified() : [];
  if (changed.length > 0) {
    const files = listSome(changed.map((path) => repo.label(displayPath(path))));
    task.warn(`The validations, or their build, changed ${files} in the clean room. That does not land.`);
  }
  return runs;
}

/** `validate_jobs` holds across all commands on the project. */
async function inValidationSlot<Result>(task: OpenTask, work: () => Promise<Result>): Promise<Result> {
  const { config, store } = task.runtime;
  if (config.validate_jobs === undefined) return work();
  for (let tries = 0; ; tries++) {
    const slot = tries % config.validate_jobs;
    const unlock = await tryLock(join(store.root, 'locks', 'validations', String(slot)));
    if (unlock) return work().finally(unlock);
    task.throwIfInterrupted();
    if (slot === config.validate_jobs - 1) await setTimeout(50);
  }
}
