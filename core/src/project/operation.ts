import type { Schema } from '../config/validate.ts';
import type { CallOptions } from '../contract/project.ts';
import type { TaskReport } from '../contract/report.ts';
import type { Runtime } from '../runtime.ts';
import type { OpenTask } from '../task/open-task.ts';
import type { Precondition } from '../task/preconditions.ts';

// What an entry in the table of operations is made of. Its schemas give both the check of a call and its types.

/** A JSON Schema of values of one type. */
export type Field<Value> = Schema & { describes?: Value };
export type Fields<Values> = { [Key in keyof Values]: Field<Values[Key]> };

export const text: Field<string> = { type: 'string' };
export const flag: Field<boolean> = { type: 'boolean' };
export const number: Field<number> = { type: 'number' };
export const count: Field<number> = { type: 'integer', minimum: 1 };
export const texts: Field<string[]> = { type: 'array', items: text };
export const textsByRepo: Field<Record<string, string>> = {
  type: 'object',
  additionalProperties: { ...text, pattern: '\\S', description: 'It must not be empty.' },
};

export function only(properties: object, required: string[] = []): Schema {
  return { type: 'object', additionalProperties: false, properties, required };
}

/** A parameter, whose title is its name. */
export function named<Value>(title: string, field: Field<Value>): Field<Value> {
  return { ...field, title };
}

interface Entry<Args extends unknown[], Options> {
  summary: string;
  parameters?: [...Fields<Args>];
  options?: Fields<Options>;
}

export interface Operation<Args extends unknown[], Options, Result> extends Entry<Args, Options> {
  /** It imports its code, so that a command starts with no more than it needs. */
  run: (runtime: Runtime, options: Partial<Options>, args: Args) => Promise<Result>;
}

interface TaskEntry<Args extends unknown[], Options, More> extends Entry<Args, Options> {
  needs: Precondition[];
  /** It works even when the config or a plugin that the task was started with is gone, since it lands nothing. */
  givesUp?: boolean;
  /** Resolves with what the result has beside the task's report. */
  run: (task: OpenTask, options: Partial<Options>, args: Args) => Promise<More | void>;
}

export type MethodOf<Entry> =
  Entry extends Operation<infer Args, infer Options, infer Result>
    ? (...args: [...Args, options?: Partial<Options> & CallOptions]) => Promise<Result>
    : never;

export function onProject<Result, Args extends unknown[] = [], Options = object>(
  entry: Operation<Args, Options, Result>,
): Operation<Args, Options, Result> {
  return entry;
}

/** An operation that changes an existing task, under its lock. The task's id is its first parameter. */
export function onTask<Args extends unknown[] = [], Options = object, More = unknown>(
  entry: TaskEntry<Args, Options, More>,
): Operation<[id: string, ...Args], Options, TaskReport & More> {
  return {
    ...entry,
    parameters: [named('id', text), ...(entry.parameters ?? [])] as never,
    async run(runtime, options, [id, ...args]) {
      const { changeTask } = await import('../task/locked-task.ts');
      let more: More | void;
      const action = async (task: OpenTask): Promise<void> => void (more = await entry.run(task, options, args));
      return { ...(await changeTask(runtime, id, action, entry)), ...(more! as More) };
    },
  };
}
