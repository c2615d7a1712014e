import { setTimeout as sleep } from 'node:timers/promises';
import type { Environment } from '../contract/agent.ts';
import { findProgram } from './exec.ts';
import { readLines } from './lines.ts';
import { LogFile } from './log-file.ts';
import { killProcesses, MARKER_VARIABLE, stopProcesses, type ProcessTrace } from './stop.ts';
import { signal, stampOf } from './running.ts';
import { closeChildEnds, openRealStreams } from './streams.ts';

export interface Supervision {
  command: string;
  args: string[];
  cwd: string;
  env: Environment;
  input?: string;
  /** Hands over the terminal; there is then no output to read. */
  interactive?: boolean;
  timeoutMs?: number;
  abort?: AbortSignal;
  log: string;
  onLine(line: string, stream: 'stdout' | 'stderr'): void;
  /** Applied to the output before it is logged or read. */
  rewrite?(text: string): string;
  /** Called before the start and again after it, so that a crash at any moment leaves a way to stop the command. */
  onTrace(trace: ProcessTrace): void;
}

export interface Ending {
  /** Null when a signal ended it or it never started. */
  exitCode: number | null;
  how: 'exited' | 'timeout' | 'interrupted' | 'not-started';
  /** Such as `exit code 3` or `SIGKILL`. */
  detail: string;
}

/** How long to wait for output that a process beyond our reach still holds open. */
const DRAIN_MS = 2000;

const supervised = new Set<ProcessTrace>();

/** For a process that is about to end at once, and could not wait for its commands. */
export function killSupervised(): void {
  supervised.forEach(killProcesses);
}

/** Runs a command in its own process group, and resolves only once it and all that it started have ended. */
export async function supervise(job: Supervision): Promise<Ending> {
  const { execa } = await import('execa');
  const trace: ProcessTrace = { marker: crypto.randomUUID() };
  job.onTrace(trace);
  const log = new LogFile(job.log);
  const program = job.command.includes('/') ? null : await findProgram(job.command, job.env);
  const real = job.interactive ? undefined : await openRealStreams(job.log, job.input ?? '', job.env);
  const feed = real ? { stdio: real.descriptors as never } : { input: job.input ?? '' };
  const child = execa(program ?? job.command, job.args, {
    cwd: job.cwd,
    env: { ...job.env, PWD: job.cwd, [MARKER_VARIABLE]: trace.marker },
    extendEnv: false,
    buffer: false,
    reject: false,
    // An interactive agent has to stay in the terminal's foreground group.
    ...(job.interactive ? { stdio: 'inherit' } : { detached: true, ...feed }),
  });
  closeChildEnds(real);
  if (child.pid === undefined) {
    log.close();
    for (const stream of [real?.stdout, real?.stderr]) stream?.destroy();
    return { exitCode: null, how: 'not-started', detail: (await child).originalMessage ?? 'it could not be started' };
  }

  trace.pid = child.pid;
  supervised.add(trace);
  const exited = new Promise<[number | null, string | null]>((resolve) => child.once('exit', (...end) => resolve(end)));
  const stopped = whenToStop(job);
  const { rewrite = (text) => text } = job;
  const streams = (['stdout', 'stderr'] as const).flatMap((name) => {
    const stream = (real ?? child)[name];
    if (!stream) return [];
    stream.on('data', (text: string) => stopped.guard(() => log.append(rewrite(text))));
    return [{ stream, drained: readLines(stream, (line) => stopped.guard(() => job.onLine(rewrite(line), name))) }];
  });

  let how: Ending['how'];
  try {
    trace.start = stampOf(child.pid);
    job.onTrace(trace);
    how = await Promise.race([exited.then(() => 'exited' as const), stopped.reason]);
    if (how !== 'exited' && job.interactive) signal(child.pid, 'SIGTERM');
  } finally {
    stopped.cancel();
    await stopProcesses(trace);
    supervised.delete(trace);
    await Promise.race([Promise.all(streams.map(({ drained }) => drained)), sleep(DRAIN_MS, null, { ref: false })]);
    for (const { stream } of streams) stream.destroy();
    log.close();
  }
  const [exitCode, killedBy] = await exited;
  // Ctrl-C is an ordinary way to leave an interactive session.
  if (job.interactive && how === 'exited' && (killedBy === 'SIGINT' || exitCode === 130))
    return { exitCode: 0, how, detail: 'Ctrl-C' };
  return { exitCode, how, detail: killedBy ?? `exit code ${exitCode}` };
}

interface Stopper {
  reason: Promise<'timeout' | 'interrupted'>;
  /** Turns a throw in a stream's handler, as on a full disk, into a rejection of `reason`. */
  guard(action: () => void): void;
  cancel(): void;
}

function whenToStop({ timeoutMs, abort }: Supervision): Stopper {
  let stop: (reason: 'timeout' | 'interrupted') => void;
  let fail: (error: unknown) => void;
  const reason: Stopper['reason'] = new Promise((resolve, reject) => ([stop, fail] = [resolve, reject]));
  reason.catch(() => {});
  const interrupt = (): void => stop('interrupted');
  const timer = timeoutMs ? setTimeout(() => stop('timeout'), timeoutMs) : undefined;
  if (abort?.aborted) interrupt();
  abort?.addEventListener('abort', interrupt);
  return {
    reason,
    guard(action) {
      try {
        action();
      } catch (error) {
        fail(error);
      }
    },
    cancel() {
      clearTimeout(timer);
      abort?.removeEventListener('abort', interrupt);
    },
  };
}
