import type { Attendance } from '../contract/project.ts';
import { asRepoyokeError, type RepoyokeError } from '../errors.ts';
import { LogFile } from '../process/log-file.ts';
import type { Runtime } from '../runtime.ts';
import { lockOrRefuse, tellPlugins } from './locked-task.ts';
import { OpenTask, PROGRESS_LOG } from './open-task.ts';
import { STOP_POLL_MS } from './stop-request.ts';

/** For a long command that looks after a task, and holds the task's own lock only now and then. */
export async function attend<Result>(
  runtime: Runtime,
  id: string,
  step: string,
  action: (attendance: Attendance) => Promise<Result>,
): Promise<Result> {
  const open = (): OpenTask => new OpenTask(runtime, runtime.store.require(id));
  const task = open();
  const unlock = await lockOrRefuse(runtime.store.attendLock(id), id);
  const stopping = new AbortController();
  const timer = setInterval(() => task.isInterrupted() && stopping.abort(), STOP_POLL_MS);
  const say = (message: string): void => {
    const text = task.redact(message);
    // Opened for each line, since the agent runs in between write to it too.
    const log = new LogFile(task.logFile(PROGRESS_LOG));
    log.append(`${text}\n`);
    log.close();
    runtime.emit({ type: 'agent', task: id, text });
  };
  let error: RepoyokeError | undefined;
  try {
    return await task.timed(step, undefined, () => action({ signal: stopping.signal, say }));
  } catch (thrown) {
    throw (error = stopping.signal.aborted ? task.interruption() : asRepoyokeError(thrown));
  } finally {
    clearInterval(timer);
    try {
      await tellPlugins(open(), error);
    } finally {
      unlock();
    }
  }
}
