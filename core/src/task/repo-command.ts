import type { Access, Environment, Purpose } from '../contract/agent.ts';
import type { CommandSpec } from '../contract/config.ts';
import type { CommandRun } from '../contract/report.ts';
import { RepoyokeError } from '../errors.ts';
import { argvOf } from '../process/exec.ts';
import { Tail } from '../process/lines.ts';
import { removeFile } from '../support/files.ts';
import { showCommand } from '../support/text.ts';
import type { Worktree } from '../worktree/worktree.ts';
import type { OpenTask } from './open-task.ts';
import { runInTask } from './run-in-task.ts';

/** A set-up step, a validation or a git hook of one repo. */
export interface RepoCommand {
  spec: CommandSpec;
  log: string;
  env?: Environment;
  access?: Partial<Access>;
  /** How people know the command, if not by `spec`. */
  shown?: string;
}

/** Takes the command through the door, and says how it went as the record keeps it. */
export async function runRepoCommand(
  task: OpenTask,
  repo: Worktree,
  purpose: Purpose,
  job: RepoCommand,
): Promise<CommandRun> {
  const { spec, log, env = {}, access, shown = showCommand(spec) } = job;
  const tail = new Tail();
  const started = performance.now();
  const { how, exitCode, detail, confined, hints } = await runInTask(task, purpose, {
    command: { ...argvOf(spec), env, confined: false },
    access,
    cwd: repo.path,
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
): Promise<CommandRun> {
  removeFile(job.log);
  const step = { setup: 'setup', validation: 'validate', hook: 'hooks' }[purpose];
  const command = task.redact(job.shown ?? showCommand(job.spec));
  return task.timed(step, repo, () => runRepoCommand(task, repo, purpose, job), {
    isGood: ({ passed }) => passed,
    command,
  });
}

const CONFINED_HINT =
  'It ran in a sandbox, where only the worktrees and tool caches can be written, and your .git cannot. ' +
  'docs/providers.md, in the repoyoke package, says how to allow more.';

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
      ...new Set(runs.flatMap(({ hints = [] }) => hints)),
      `The whole output is in ${runs[0]?.log}. The worktrees are kept.`,
      `repoyoke resume ${task.id}${reason === 'message' ? ' -m <message>' : ''}`,
    ],
  });
}
