import { RepoyokeError, type OperationName, type TaskReport } from '@repoyoke/core';
import { ask, repoyoke } from './cli.ts';
import { lineOf, summaryOf } from './summary.ts';

/** All that a client can say. Nothing here reads a file, waives a guard, widens a grant or discards work. */
export interface Request {
  task?: string;
  prompt?: string;
  repos?: string[];
  targets?: string[];
  provider?: string;
}

export interface Tool {
  /** The entry in the table of operations that gives the types of its fields. */
  operation: OperationName;
  description: string;
  required: (keyof Request)[];
  optional?: (keyof Request)[];
  readOnly?: true;
  run(request: Request, signal: AbortSignal): Promise<object | string>;
}

/** Clients give a call up after a minute. */
const WAIT_MS = 45_000;
/** Of a patch or a log. Clients refuse or cut longer answers. */
const LONGEST_TEXT = 60_000;

const status = (task: string | undefined): Promise<TaskReport> => ask('status', { task });

function unlessUnknown(error: RepoyokeError): undefined {
  if (error.reason !== 'unknown-task') throw error;
}

export function toolsFor({ land }: { land: boolean }): Record<string, Tool> {
  const ending = land
    ? 'It lands once guards and validations pass.'
    : 'It stops after the commit, for a person to merge.';

  async function detach(
    command: string,
    { task, prompt, provider, repos = [], targets = [] }: Request,
  ): Promise<object> {
    const flags = [
      '--detach',
      ...(land ? [] : ['--no-merge']),
      ...(prompt === undefined ? [] : ['--prompt-file=-']),
      ...(provider === undefined ? [] : [`--provider=${provider}`]),
      ...repos.map((name) => `--repos=${name}`),
      ...targets.map((path) => `--target=${path}`),
    ];
    return summaryOf(await ask(command, { task, flags, input: prompt }));
  }

  return {
    start: {
      operation: 'run',
      description: `Hand a task to a coding agent, in worktrees of its own across the project's repos. Returns at once, and the task outlives this session. ${ending}`,
      required: ['prompt'],
      optional: ['task', 'repos', 'targets', 'provider'],
      async run(request) {
        // `run` would discard what a released task holds.
        const earlier = request.task === undefined ? undefined : await status(request.task).catch(unlessUnknown);
        if (earlier?.step)
          throw new RepoyokeError('refused', `${earlier.task} exists. Resume it, or choose another id.`);
        return detach('run', request);
      },
    },
    resume: {
      operation: 'resume',
      description: `Have a task that has stopped go on, with a further prompt if you like. Returns at once. ${ending}`,
      required: ['task'],
      optional: ['prompt', 'targets', 'provider'],
      run: (request) => detach('resume', request),
    },
    wait: {
      operation: 'status',
      description: `Wait up to ${WAIT_MS / 1000} s for a task to stop running, and show it. Call it again while its state is running.`,
      required: ['task'],
      readOnly: true,
      async run({ task }, signal) {
        // However the wait ends, the report tells where the task stands.
        await repoyoke('wait', {
          task,
          flags: ['--json'],
          signal: AbortSignal.any([signal, AbortSignal.timeout(WAIT_MS)]),
        }).catch(() => {});
        return summaryOf(await status(task));
      },
    },
    status: {
      operation: 'status',
      description: 'Show one task, or list the unfinished ones. Only a person can settle a finding.',
      required: [],
      optional: ['task'],
      readOnly: true,
      async run({ task }) {
        const answer = await ask<TaskReport | { tasks: TaskReport[] }>('status', { task });
        return 'tasks' in answer ? { tasks: answer.tasks.map(lineOf) } : summaryOf(answer);
      },
    },
    diff: {
      operation: 'diff',
      description: "Show a task's changes as one patch over all repos.",
      required: ['task'],
      readOnly: true,
      async run({ task }) {
        const { patch } = await ask<{ patch: string }>('diff', { task });
        const rest = patch.length - LONGEST_TEXT;
        return rest > 0 ? `${patch.slice(0, LONGEST_TEXT)}\n[${rest} more characters]` : patch || 'No changes.';
      },
    },
    logs: {
      operation: 'status',
      description: "Show the end of what a task's agent has printed.",
      required: ['task'],
      readOnly: true,
      async run({ task }) {
        await ask('logs', { task });
        return (await repoyoke('logs', { task })).slice(-LONGEST_TEXT) || 'No agent has printed anything.';
      },
    },
    stop: {
      operation: 'stop',
      description: "Stop a task's agent. Its work is kept, and resume goes on.",
      required: ['task'],
      run: async ({ task }) => summaryOf(await ask('stop', { task })),
    },
  };
}
