import type { Access, Command, ConfineRequest, Environment, Purpose } from '../contract/agent.ts';
import type { Site } from '../contract/task.ts';
import { forgetGitConfigs } from '../git/config-cache.ts';
import { supervise, type Ending, type Supervision } from '../process/supervise.ts';
import type { OpenTask } from './open-task.ts';

/** A clean room, for as long as it holds one set of trees. */
export interface RoomVisit {
  site: Site;
  /** Points the repos' variables at the room's checkouts. */
  env: Environment;
  holdsBaseCode: boolean;
  abort: AbortSignal;
  /** Spells the room's paths in a text as the task's. */
  asInTask(text: string): string;
}

export interface Job extends Pick<Supervision, 'cwd' | 'log' | 'input' | 'interactive' | 'onLine'> {
  command: Command;
  access?: Partial<Access>;
  /** Where it runs, if not in the task's worktrees. */
  room?: RoomVisit;
  /** Hears how the command is about to run. */
  onStart?(confined: boolean): void;
}

export interface Outcome extends Ending {
  confined: boolean;
  /** What the confinement refused to the command, and how to grant it. */
  hints: string[];
}

/**
 * The one door for code that repoyoke does not control. The command is confined, the guards have their baseline before
 * it starts, the record says how to stop it while it runs, and nothing that was read before it is trusted afterwards.
 */
export async function runInTask(task: OpenTask, purpose: Purpose, job: Job): Promise<Outcome> {
  const { record } = task;
  const { room } = job;
  const baseCode = purpose === 'setup' && (room?.holdsBaseCode ?? (await holdsOnlyBaseCode(task)));
  const request = { stateFolders: [], ...job.access, cwd: job.cwd, interactive: job.interactive === true };
  const given = { ...job.command, env: { ...room?.env, ...job.command.env } };
  const command = await confine(task, given, { ...request, purpose, site: room?.site ?? task.site, baseCode });
  const { confined } = command;
  let marker: string | undefined;
  let ending: Ending;
  let hints: string[];
  try {
    if (!baseCode) await takeBaseline(task);
    await task.hooks.beforeRun.promise({ task: task.view, purpose, confined, baseCode });
    job.onStart?.(confined);
    ending = await supervise({
      ...job,
      command: command.command,
      args: command.args,
      env: { ...task.env, ...command.env },
      // The user's own install may take as long as it does.
      timeoutMs: baseCode ? undefined : (record.timeout_ms ?? undefined),
      abort: room?.abort ?? task.runtime.abort,
      rewrite: room?.asInTask,
      onLine(line, stream) {
        command.hear?.(line);
        job.onLine(line, stream);
      },
      onTrace(trace) {
        marker = trace.marker;
        record.processes = [...record.processes.filter((other) => other.marker !== marker), trace];
        task.save();
      },
    });
  } finally {
    record.processes = record.processes.filter((other) => other.marker !== marker);
    if (!confined) forgetGitConfigs();
    // The base's own code in a room has no business with the worktrees, and may run beside the agent.
    if (!(room && baseCode)) task.forget();
    hints = (await command.close?.()) ?? [];
  }
  return { ...ending, confined, hints };
}

/** How the door would confine a command. Nothing is run. */
export function probeConfinement(task: OpenTask, interactive = false): Promise<Command> {
  const request = { site: task.site, cwd: task.project.path, stateFolders: [], baseCode: false, interactive };
  return confine(task, { command: 'true', args: [], env: {}, confined: false }, { ...request, purpose: 'probe' });
}

/** No agent has run, and no worktree differed from its base when set-up began. One repo's build may call another's. */
export async function holdsOnlyBaseCode(task: OpenTask): Promise<boolean> {
  if (task.record.agent_runs.length > 0) return false;
  const changes = await task.eachRepo(async (repo) =>
    repo.changesBetween(repo.base, repo.afterSetup.read()?.start?.tree ?? (await repo.snapshots.take()).tree),
  );
  return changes.flat().length === 0;
}

async function confine(task: OpenTask, given: Command, request: Omit<ConfineRequest, 'task'>): Promise<Command> {
  return given.confined ? given : task.hooks.confineCommand.promise(given, { ...request, task: task.view });
}

const baselines = new WeakMap<OpenTask, Promise<unknown>>();

/** A baseline is never taken over a run that the guards have not passed. Commands that start together share one. */
async function takeBaseline(task: OpenTask): Promise<void> {
  const capture = async (): Promise<void> => {
    if (task.record.unchecked_run) return;
    await task.eachRepo((repo) =>
      task.hooks.captureBaseline.promise({ task: task.view, repo: repo.view, moment: 'before-run' }),
    );
    task.record.unchecked_run = true;
    task.save();
  };
  const taken = (baselines.get(task) ?? Promise.resolve()).then(capture, capture);
  baselines.set(task, taken);
  await taken;
}
