import type {
  BatchReport,
  CommandDefinition,
  CommandInput,
  CommandOutput,
  PluginContext,
  ProgressEvent,
} from '@repoyoke/core';
import { endingOf, replay, type Ending } from './ending.ts';
import { ownJob, progressOfJob, writeJob } from './jobs.ts';

export interface UnderWay {
  started: string[];
  /** The other tasks of a batch. */
  waiting: string[];
  isBatch: boolean;
}

/** What the background process tells the one that started it. An `ending` comes only if it never got under way. */
export type Message = { warning: string } | { ending: Ending } | UnderWay;

const AT_REST = ['ready', 'blocked', 'failed', 'conflict', 'partial', 'released', 'done'];

/** The background side of `--detach`. */
export async function runAsJob(
  command: CommandDefinition,
  input: CommandInput,
  context: PluginContext,
): Promise<CommandOutput> {
  const job = ownJob(command.name === 'batch');
  /** What a batch last said of each task. Any other command says nothing. */
  const states = new Map<string, string>();
  const started = new Set<string>();
  const isAtRest = (id: string): boolean => AT_REST.includes(states.get(id)!);
  const save = (id: string): void =>
    writeJob(context, id, { ...job, ending: isAtRest(id) && started.has(id) ? null : undefined });
  let isUnderWay = false;

  // A caller that gives up, as by Ctrl-C, must not leave work running that it was never told of.
  process.once('disconnect', () => isUnderWay || process.kill(process.pid, 'SIGTERM'));
  progressOfJob.listener = (event: ProgressEvent) => {
    if (event.type === 'warning' && !isUnderWay) void send({ warning: event.text });
    if (event.type !== 'task') {
      if (!isWork(event) || started.has(event.task)) return;
      started.add(event.task);
    }
    states.set(event.task, event.type === 'task' ? event.state : 'running');
    if (isUnderWay) return save(event.task);

    const ids = [...states.keys()];
    if (started.size === 0 || ids.some((id) => states.get(id) === 'running' && !started.has(id))) return;
    ids.forEach(save);
    isUnderWay = true;
    void send({
      started: ids.filter((id) => started.has(id)),
      waiting: ids.filter((id) => !started.has(id)),
      isBatch: job.isBatch,
    });
  };

  const ending = await endingOf((async () => command.run(input))());
  if (!isUnderWay) await send({ ending });
  // Another command may have taken up a task that the batch was done with.
  const left = isUnderWay ? [...states.keys()].filter((id) => !isAtRest(id) || !started.has(id)) : [];
  for (const id of left) writeJob(context, id, { ...job, ending: job.isBatch ? endingInBatch(id, ending) : ending });
  return replay(ending);
}

/** Every refusal comes before a task's first step. Only `pr --follow` begins its step first, and speaks once it has pushed. */
function isWork(event: ProgressEvent): event is Extract<ProgressEvent, { type: 'agent' | 'step-start' }> {
  return event.type === 'agent' || (event.type === 'step-start' && event.step !== 'follow');
}

function endingInBatch(id: string, { output, error }: Ending): Ending | null {
  if (!output) return { error };
  const reason = (output.data as BatchReport).skipped.find(({ task }) => task === id)?.reason;
  return reason
    ? { error: { kind: 'refused', message: `${id} did not start. ${reason}`, hints: error?.hints.slice(-1) ?? [] } }
    : null;
}

/** Nobody may be listening any more. */
function send(message: Message): Promise<unknown> {
  return new Promise((resolve) => process.send!(message, undefined, undefined, resolve));
}
