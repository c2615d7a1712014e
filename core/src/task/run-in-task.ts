import type { Command, ConfineRequest, Environment } from '../contract/agent.ts';
import type { CommandSpec } from '../contract/config.ts';
import type { CommandRun } from '../contract/report.ts';
import { RepoyokeError } from '../errors.ts';
import { argvOf } from '../process/exec.ts';
import { Tail } from '../process/lines.ts';
import { supervise, type Ending, type Supervision } from '../process/supervise.ts';
import { removeFile } from '../support/files.ts';
import { showCommand } from '../support/text.ts';
import type { OpenTask } from './open-task.ts';
import type { Worktree } from '../worktree/worktree.ts';

const CONFINED_HINT =
  'It ran in a sandbox, where only the worktrees and tool caches can be written, and your .git cannot. ' +
  'docs/providers.md, in the repoyoke package, says how to allow more.';

/** Runs code that repoyoke does not control. While it runs, the record says how to stop it. */
export async function superviseInTask(
  task: OpenTask,
  command: Command,
  job: Omit<Supervision, 'command' | 'args' | 'env' | 'abort' | 'onTrace'>,
): Promise<Ending> {
  const { record } = task;
  let marker: string | undefined;
  try {
    return await supervise({
      ...job,
      command: command.command,
      args: command.args,
      env: { ...task.env, ...command.env },
      abort: task.runtime.abort,
      onTrace(trace) {
        marker = trace.marker;
        record.processes = [...record.processes.filter((other) => other.marker !== marker), trace];
        task.save();
      },
    });
  } finally {
    record.processes = record.processes.filter((other) => other.marker !== marker);
  }
}

export async function confine<Given extends Command>(
  task: OpenTask,
  given: Given,
  request: Omit<ConfineRequest, 'task'>,
): Promise<Given> {
  return given.confined
    ? given
    : { ...given, ...(await task.hooks.confineCommand.promise(given, { ...request, task })) };
}

/** A set-up step, a validation or a commit hook. */
export interface Job {
  spec: CommandSpec;
  log: string;
  env?: Environment;
  /** How people know the command, if not by `spec`. */
  shown?: string;
  /** Why it may run the agent's code. It is then confined, and held to the task's timeout. */
  confineAs?: Exclude<ConfineRequest['purpose'], 'agent' | 'probe'>;
  /** What it must be able to write outside the task. */
  stateFolders?: string[];
}

export async function runInWorktree(task: OpenTask, repo: Worktree, job: Job): Promise<CommandRun> {
  const { spec, log, env = {}, shown = showCommand(spec), confineAs: purpose, stateFolders = [] } = job;
  const given: Command = { ...argvOf(spec), env, confined: false };
  const command = purpose
    ? await confine(task, given, { purpose, cwd: repo.path, stateFolders, interactive: false })
    : given;
  const timeoutMs = purpose ? (task.record.timeout_ms ?? undefined) : undefined;
  const tail = new Tail();
  const started = performance.now();
  const ending = await superviseInTask(task, command, {
    cwd: repo.path,
    log,
    timeoutMs,
    onLine: (line) => tail.add(line),
  });
  task.throwIfInterrupted();
  if (ending.how === 'timeout')
    tail.add(`It was stopped after ${timeoutMs! / 1000} s. A longer --timeout gives it more.`);
  else if (ending.exitCode === null) tail.add(ending.detail);
  return {
    repo: repo.name,
    command: task.redact(shown),
    passed: ending.how === 'exited' && ending.exitCode === 0,
    exit_code: ending.exitCode,
    duration_ms: Math.round(performance.now() - started),
    confined: command.confined,
    output: task.redact(tail.toString()),
    log,
  };
}

/** `runInWorktree` as a step that people see, with a log of this run alone. */
export function runAsStep(task: OpenTask, repo: Worktree, step: string, job: Job): Promise<CommandRun> {
  removeFile(job.log);
  const command = task.redact(job.shown ?? showCommand(job.spec));
  return task.timed(step, repo, () => runInWorktree(task, repo, job), { isGood: ({ passed }) => passed, command });
}

function describeFailure(what: string, { repo, command, exit_code: code, output }: CommandRun): string {
  return `${what} failed in ${repo}${code === null ? '' : ` with exit code ${code}`}: ${command}\n${output}`.trim();
}

export function commandFailure(
  task: OpenTask,
  reason: 'setup' | 'validation' | 'hook' | 'message',
  runs: CommandRun[],
): RepoyokeError {
  const what = { setup: 'Set-up', validation: 'A validation', hook: 'A commit hook', message: 'A commit hook' }[reason];
  const hitWall = runs.some(({ confined, output }) => confined && /read-only file system|EROFS/i.test(output));
  return new RepoyokeError('command', runs.map((run) => describeFailure(what, run)).join('\n\n'), {
    reason,
    hints: [
      ...(hitWall ? [CONFINED_HINT] : []),
      `The whole output is in ${runs[0]?.log}. The worktrees are kept.`,
      `repoyoke resume ${task.id}${reason === 'message' ? ' -m <message>' : ''}`,
    ],
  });
}
