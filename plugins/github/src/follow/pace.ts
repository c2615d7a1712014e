import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@repoyoke/core';
import type { Attendance } from '@repoyoke/core';
import { printableLine } from '@repoyoke/core/helpers';
import { GitHubError } from '../gh.ts';

/** In units of `poll_seconds`. */
const LONGEST_PAUSE = 12;
const MOST_FAILURES = 8;

/** When to ask GitHub again, and what to tell the person who waits. */
export class Pace {
  readonly #unitMs: number;
  readonly #attendance: Attendance;
  readonly #said = new Map<string, string>();
  readonly #firstSeen = new Map<string, number>();
  #pause = 1;

  constructor(pollSeconds: number, attendance: Attendance) {
    this.#unitMs = pollSeconds * 1000;
    this.#attendance = attendance;
  }

  /** Prints a line if it is news about its subject. After news, the pauses start short again. */
  say(subject: string, text: string): void {
    if (this.#said.get(subject) === text) return;
    this.#said.set(subject, text);
    this.#pause = 1;
    this.#attendance.say(printableLine(`${subject}: ${text}`));
  }

  /** How many units ago this was first asked about `event`. */
  since(event: string): number {
    if (!this.#firstSeen.has(event)) this.#firstSeen.set(event, performance.now());
    return (performance.now() - this.#firstSeen.get(event)!) / this.#unitMs;
  }

  async beforeNextLook(): Promise<void> {
    const units = this.#pause;
    this.#pause = Math.min(units * 1.5, LONGEST_PAUSE);
    await this.#sleep(units * this.#unitMs);
  }

  /** GitHub asks for a second between writes. */
  afterWrite(): Promise<void> {
    return this.#sleep(Math.min(this.#unitMs, 1000));
  }

  /** Repeats a step that is safe to repeat, for as long as a rate limit or a passing fault is in its way. */
  async insist<Result>(step: () => Promise<Result>): Promise<Result> {
    for (let failures = 0; ; failures++) {
      await this.#sleep(0);
      try {
        return await step();
      } catch (error) {
        const cause = [error, (error as Error).cause].find((each) => each instanceof GitHubError);
        const isPassing = cause && (cause.retryAt || (cause.status ?? 500) >= 500);
        if (!isPassing || failures === MOST_FAILURES) throw error;
        const ms = Math.max((cause.retryAt?.getTime() ?? 0) - Date.now(), 2 ** failures * this.#unitMs);
        this.say('GitHub', `asking again in ${Math.ceil(ms / 1000)} s. ${messageOf(error)}`);
        await this.#sleep(ms);
      }
    }
  }

  #sleep(ms: number): Promise<void> {
    return sleep(ms, undefined, { signal: this.#attendance.signal });
  }
}
