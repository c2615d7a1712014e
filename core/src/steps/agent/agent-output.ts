import type { AgentEvent, AgentRun, Launch, Usage } from '../../contract/agent.ts';
import { messageOf } from '../../errors.ts';
import { Tail } from '../../process/lines.ts';
import type { OpenTask } from '../../task/open-task.ts';

const LONGEST_MESSAGE = 100_000;
const LONGEST_NOTE = 2000;
const MOST_REFUSALS = 100;

/** Folds an agent's output into its run's record, in bounded memory. */
export class AgentOutput {
  /** The last lines that were not read as events. */
  readonly plain = new Tail();
  failure: Extract<AgentEvent, { type: 'failure' }> | undefined;
  readonly #plainStdout = new Tail();
  readonly #task: OpenTask;
  readonly #run: AgentRun;
  readonly #launch: Launch;
  readonly #show: (text: string) => void;

  constructor(task: OpenTask, run: AgentRun, launch: Launch, show: (text: string) => void) {
    this.#task = task;
    this.#run = run;
    this.#launch = launch;
    this.#show = (text) => show(this.#cut(text, LONGEST_NOTE));
  }

  readLine(line: string, stream: 'stdout' | 'stderr'): void {
    const { readLine } = this.#launch;
    if (!readLine || stream === 'stderr') this.plain.add(line);
    if (!readLine && stream === 'stdout') this.#plainStdout.add(line);
    if (!readLine) return this.#show(line);
    try {
      const events = [readLine(line, stream) ?? []].flat();
      // A line that is only shown again may be the CLI's one word on why it failed.
      if (stream === 'stdout' && events.some((event) => event.type === 'progress' && event.text === line))
        this.plain.add(line);
      for (const event of events) this.#take(event);
    } catch (error) {
      this.#skip(error);
    }
  }

  async finish(exitCode: number | null): Promise<void> {
    this.#run.final_message ||= this.#task.redact(this.#plainStdout.toString());
    try {
      for (const event of (await this.#launch.finish?.(exitCode)) ?? []) this.#take(event);
    } catch (error) {
      this.#skip(error);
    }
  }

  #take(event: AgentEvent): void {
    const run = this.#run;
    switch (event.type) {
      case 'progress':
        return this.#show(event.text);
      case 'message':
        run.final_message = this.#cut(event.text, LONGEST_MESSAGE);
        return;
      case 'session':
        if (typeof event.id !== 'string' || run.session_id === event.id) return;
        run.session_id = event.id;
        this.#task.record.session = { provider: run.provider, id: event.id };
        return this.#task.save();
      case 'version':
        if (typeof event.version === 'string') run.version = event.version;
        return;
      case 'usage':
        for (const [key, amount] of Object.entries(event) as [keyof Usage, unknown][]) {
          if (typeof amount === 'number' && Number.isFinite(amount)) run.usage[key] = (run.usage[key] ?? 0) + amount;
        }
        return;
      case 'refused':
        if (run.refused.length < MOST_REFUSALS) run.refused.push(this.#cut(event.text, LONGEST_NOTE));
        return this.#show(`refused: ${event.text}`);
      case 'failure':
        this.failure = { ...event, text: this.#cut(event.text, LONGEST_NOTE) };
    }
  }

  /** Redacts a little past the cut first, so that no secret is cut in half. */
  #cut(text: string, length: number): string {
    return this.#task.redact(text.slice(0, length * 2)).slice(0, length);
  }

  #skip(error: unknown): void {
    this.#task.runtime.emit({ type: 'debug', text: `An event of the agent was skipped: ${messageOf(error)}` });
  }
}
