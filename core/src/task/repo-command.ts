import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Access, Environment, Purpose } from '../contract/agent.ts';
import type { CommandSpec } from '../contract/config.ts';
import type { SetupRequest } from '../contract/hooks.ts';
import type { CommandRun, ValidationRun } from '../contract/report.ts';
import type { Checkout, Link, Site } from '../contract/task.ts';
import { RepoyokeError } from '../errors.ts';
import { argvOf } from '../process/exec.ts';
import { Tail } from '../process/lines.ts';
import { removeFile } from '../support/files.ts';
import { showCommand } from '../support/text.ts';
import type { Worktree } from '../worktree/worktree.ts';
import type { OpenTask } from './open-task.ts';
import { runInTask, type RoomVisit } from './run-in-task.ts';

/** A set-up step, a validation or a git hook of one repo. */
export interface RepoCommand {
  spec: CommandSpec;
  log: string;
  env?: Environment;
  access?: Partial<Access>;
  room?: RoomVisit;
  outputEnd?: RegExp;
  /** How people know the command, if not by `spec`. */
  shown?: string;
}

export function checkoutOf(site: Site, repo: Worktree): Checkout {
  return site.checkouts.find(({ name }) => name === repo.name)!;
}

/** Hooks and detected commands belong to the repo as a whole, wherever the config lies. */
function isConfigured({ setup, validate }: Worktree, spec: CommandSpec): boolean {
  return [setup.install, setup.build, setup.teardown, ...validate].some((given) => isDeepStrictEqual(given, spec));
}

/** Takes the command through the door, and says how it went as the record keeps it. */
export async function runRepoCommand(
  task: OpenTask,
  repo: Worktree,
  purpose: Purpose,
  job: RepoCommand,
): Promise<CommandRun> {
  const { spec, log, env = {}, access, room, shown = showCommand(spec) } = job;
  const tail = new Tail(job.outputEnd);
  const started = performance.now();
  const { how, exitCode, detail, confined, hints } = await runInTask(task, purpose, {
    command: { ...argvOf(spec), env, confined: false },
    access,
    room,
    cwd: join(checkoutOf(room?.site ?? task.site, repo).path, isConfigured(repo, spec) ? repo.folder : ''),
    log,
    onLine: (line) => tail.add(line),
  });
  task.throwIfInterrupted();
  if (how === 'timeout')
    tail.add(`It was stopped after ${task.record.timeout_ms! / 1000} s. A longer --timeout gives it more.`);
  else if (exitCode === null) tail.add(detail);
  const passed = how === 'exited' && exitCode === 0;
  return {
    repo: repo.name,
    command: task.redact(shown),
    passed,
    exit_code: exitCode,
    duration_ms: Math.round(performance.now() - started),
    confined,
    output: task.redact(tail.toString()),
    log,
    ...(!passed && hints.length > 0 && { hints }),
  };
}

/** `runRepoCommand` as a step that people see, with a log of this run alone. */
export function runAsStep(
  task: OpenTask,
  repo: Worktree,
  purpose: Exclude<Purpose, 'agent'>,
  job: RepoCommand,
  command = task.redact(job.shown ?? showCommand(job.spec)),
): Promise<CommandRun> {
  removeFile(job.log);
  const step = { setup: 'setup', validation: 'validate', hook: 'hooks' }[purpose];
  return task.timed(step, repo, () => runRepoCommand(task, repo, purpose, job), {
    isGood: ({ passed }) => passed,
    command,
  });
}

function describeFailure(what: string, run: ValidationRun): string {
  const { repo, command, exit_code: code, output, linked, fails_on_base: failsOnBase } = run;
  const lines = [
    `${what} failed in ${repo}${code === null ? '' : ` with exit code ${code}`}: ${command}`,
    output,
    linked && "It ran with the task's libraries linked in.",
    failsOnBase && 'It fails on the base too, without this task.',
  ];
  return lines.filter(Boolean).join('\n');
}

export function commandFailure(
  task: OpenTask,
  reason: 'setup' | 'validation' | 'hook' | 'message',
  runs: CommandRun[],
  ways: string[] = [],
): RepoyokeError {
  const what = { setup: 'Set-up', validation: 'A validation', hook: 'A commit hook', message: 'A commit hook' }[reason];
  return new RepoyokeError('command', runs.map((run) => describeFailure(what, run)).join('\n\n'), {
    reason,
    hints: [
      ...new Set(runs.flatMap(({ hints = [] }) => hints)),
      `The whole output is in ${runs[0]?.log}. The worktrees are kept.`,
      `repoyoke resume ${task.id}${reason === 'message' ? ' -m <message>' : ''}`,
      ...(reason === 'message' && !task.record.flat
        ? [`repoyoke resume ${task.id} --repo-message ${runs[0]?.repo}=<message>`]
        : []),
      ...ways,
    ],
  });
}

/** What every set-up hook gets. Each command that a tap runs is added to `runs`. */
export function setupRequest(
  task: OpenTask,
  repo: Worktree,
  { room, links, log, runs }: { room?: RoomVisit; links: readonly Link[]; log: string; runs: CommandRun[] },
): SetupRequest {
  const site = room?.site ?? task.site;
  return {
    task: task.view,
    repo: repo.view,
    checkout: checkoutOf(site, repo),
    site,
    links,
    async run(spec, { env, outputEnd, ...access } = {}) {
      const run = await runRepoCommand(task, repo, 'setup', { spec, env, outputEnd, access, room, log });
      runs.push(run);
      if (!run.passed) throw commandFailure(task, 'setup', [run]);
    },
  };
}
