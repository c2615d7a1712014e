import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, type PluginContext, type ProgressEvent } from '@repoyoke/core';
import { parseJson, readIfPresent, writePrivateFile } from '@repoyoke/core/helpers';

/** What a running command is doing in a task. */
export interface Activity {
  /** When the command took its first step there. */
  since: number;
  /** The steps in progress, oldest first, such as `validate api`. */
  steps: string[];
  /** What the agent last said, or the command that last started. */
  line: string;
}

/** However much an agent prints, and a quick command writes nothing at all. */
const WRITE_EVERY_MS = 300;

function activityFile({ dataFolder }: PluginContext, id: string): string {
  return join(dataFolder, 'activity', `${id}.json`);
}

export function readActivity(context: PluginContext, id: string): Activity | undefined {
  return parseJson(readIfPresent(activityFile(context, id)) ?? '') as Activity | undefined;
}

/** Stores the progress of this process's tasks, for `status --watch` in another. */
export class ActivityLog {
  readonly #context: PluginContext;
  readonly #activities = new Map<string, Activity>();
  readonly #timers = new Map<string, NodeJS.Timeout>();

  constructor(context: PluginContext) {
    this.#context = context;
  }

  take(event: ProgressEvent): void {
    if (event.type !== 'agent' && event.type !== 'step-start' && event.type !== 'step-end') return;
    const { task } = event;
    const activity = this.#activities.get(task) ?? { since: Date.now(), steps: [], line: '' };
    this.#activities.set(task, activity);
    if (event.type === 'agent') activity.line = event.text.trim() || activity.line;
    else {
      const step = event.repo ? `${event.step} ${event.repo}` : event.step;
      activity.steps = activity.steps.filter((other) => other !== step);
      if (event.type === 'step-start') activity.steps.push(step);
      activity.line = event.command ?? activity.line;
    }
    if (!this.#timers.has(task)) this.#timers.set(task, setTimeout(() => this.#write(task), WRITE_EVERY_MS).unref());
  }

  close(task: string): void {
    // A command that attends to the task outlasts those that it runs.
    if (this.#activities.get(task)?.steps.length) return;
    clearTimeout(this.#timers.get(task));
    this.#timers.delete(task);
    if (this.#activities.delete(task)) rmSync(activityFile(this.#context, task), { force: true });
  }

  #write(task: string): void {
    this.#timers.delete(task);
    try {
      writePrivateFile(activityFile(this.#context, task), JSON.stringify(this.#activities.get(task)));
    } catch (error) {
      this.#context.debug(`The activity of ${task} was not stored: ${messageOf(error)}`);
    }
  }
}
