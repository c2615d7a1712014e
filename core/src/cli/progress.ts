import prettyMs from 'pretty-ms';
import type { ProgressEvent } from '../contract/report.ts';
import { cutShort, plural, printable, printableLine } from '../support/text.ts';
import { err, paintState } from './style.ts';

type StepEvent = Extract<ProgressEvent, { type: 'step-start' | 'step-end' }>;
type Redraw = typeof import('log-update').logUpdateStderr;

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const MOST_UNWRITTEN = 1024 * 1024;
const LONGEST_COMMAND = 40;
const FRAME_MS = 100;
const STEP_WIDTH = 'worktree'.length;

/** Writes progress to stderr: finished steps as lines and, in a terminal, the running ones below them. */
export class Progress {
  verbose = false;
  repoWidth = 0;
  /** A step has begun, so there is something to wind up. */
  hasStarted = false;
  isHandedOver = false;
  readonly #steps = new Map<string, StepEvent & { since: number }>();
  /** Filled by a batch or a trial, whose tasks' own steps and output would drown each other. */
  readonly #tasks = new Map<string, string>();
  #live = process.stderr.isTTY === true && process.env.TERM !== 'dumb';
  #leftOut = 0;
  #redraw: Redraw | undefined;
  #timer: NodeJS.Timeout | undefined;

  handle(event: ProgressEvent): void {
    const quiet = this.#tasks.size > 0 && !this.verbose;
    switch (event.type) {
      case 'step-start':
        this.hasStarted = true;
        this.#steps.set(keyOf(event), { ...event, since: Date.now() });
        if (!this.#live && !quiet && event.step === 'agent')
          this.#print(`${err.dim('…')} ${this.#label(event).trimEnd()}`);
        return this.#animate();
      case 'step-end':
        this.#steps.delete(keyOf(event));
        if (this.#leftOut > 0)
          this.#print(err.dim(`  ${plural(this.#leftOut, 'line')} left out: repoyoke logs ${event.task}`));
        this.#leftOut = 0;
        if (!quiet)
          this.#print(
            `${event.ok ? err.green('✓') : err.red('✗')} ${this.#label(event)}  ${timing(event, prettyMs(event.ms))}`,
          );
        return;
      case 'agent':
        if (quiet) return;
        // The log has it all, so what a slow reader has no time for need not pile up here.
        if (process.stderr.writableLength >= MOST_UNWRITTEN) this.#leftOut++;
        else this.#print(printable(event.text).replaceAll(/^/gm, err.dim(`  ${this.#owner(event.task)}│ `)));
        return;
      case 'task':
        this.#tasks.set(event.task, event.state);
        if (event.state === 'waiting' || (this.#live && event.state === 'running')) return this.#animate();
        return this.#print(`${event.task}  ${paintState(err, event.state)}`);
      case 'warning':
        return this.#print(`${err.yellow('warning:')} ${this.#owner(event.task)}${printable(event.text)}`);
      case 'note':
        return this.#print(err.dim(`${this.#owner(event.task)}${printable(event.text)}`));
      case 'debug':
        if (this.verbose) this.#print(err.dim(printableLine(event.text)));
    }
  }

  /** For an interactive agent, which draws on the terminal itself. */
  handOverTerminal(): void {
    this.isHandedOver = true;
    this.stop();
  }

  stop(): void {
    this.#live = false;
    clearInterval(this.#timer);
    this.#redraw?.clear();
    this.#redraw?.done();
    this.#redraw = undefined;
  }

  #print(text: string): void {
    this.#redraw?.clear();
    process.stderr.write(`${text}\n`);
  }

  #animate(): void {
    if (!this.#live || this.#timer) return;
    this.#timer = setInterval(async () => {
      const { createLogUpdate } = await import('log-update');
      // A hidden cursor would stay hidden after Ctrl-Z.
      if (this.#live) (this.#redraw ??= createLogUpdate(process.stderr, { showCursor: true }))(this.#frame());
    }, FRAME_MS).unref();
  }

  #frame(): string {
    const mark = err.cyan(SPINNER[Math.floor(Date.now() / FRAME_MS) % SPINNER.length]);
    const seconds = (since: number): string => prettyMs(Date.now() - since, { secondsDecimalDigits: 0 });
    const rows = [...this.#steps.values()].map(
      (step) => `${mark} ${this.#label(step)}  ${timing(step, seconds(step.since))}`,
    );
    const states = [...this.#tasks.values()];
    const counts = [...new Set(states)].map(
      (state) => `${states.filter((other) => other === state).length} ${paintState(err, state)}`,
    );
    // What scrolls off the top of the screen cannot be erased again.
    return [...rows.slice(0, (process.stderr.rows || 24) - 4), counts.join(', ')].filter(Boolean).join('\n');
  }

  #label({ task, step, repo = '' }: StepEvent): string {
    return `${this.#owner(task)}${step.padEnd(STEP_WIDTH)}${this.repoWidth > 0 ? `  ${repo.padEnd(this.repoWidth)}` : ''}`;
  }

  #owner(task: string | undefined): string {
    return task && this.#tasks.size > 0 ? `${task} ` : '';
  }
}

function timing({ command }: StepEvent, time: string): string {
  return err.dim(command ? `${time}  ${cutShort(printableLine(command), LONGEST_COMMAND)}` : time);
}

function keyOf({ task, step, repo }: StepEvent): string {
  return `${task} ${step} ${repo}`;
}
