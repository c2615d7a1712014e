import { schemaProblems, type Schema } from '../config/validate.ts';
import type { Project, ProjectOptions } from '../contract/project.ts';
import { RepoyokeError } from '../errors.ts';

// Plain JavaScript has no compiler to catch `{ dry_run: true }`, which would otherwise land the task.

const text = { type: 'string' };
const flag = { type: 'boolean' };
const number = { type: 'number' };
const texts = { type: 'array', items: text };

function only(properties: Record<string, unknown>, required: string[] = []): Schema {
  return { type: 'object', additionalProperties: false, properties, required };
}

const PREPARE = { repos: texts, resetWorktree: flag };
const ASK = { prompt: text, model: text, targets: texts };
const AGENT = { ...ASK, provider: text, timeoutMs: number, interactive: flag };
const RESUME = { ...AGENT, message: text, merge: flag };
const BATCH_TASK = only({ ...ASK, id: text, provider: text, repos: texts, needs: texts }, ['id']);
const TRIAL = only({ ...PREPARE, ...ASK, providers: texts, timeoutMs: number, message: text }, ['providers']);
const DECISION = { id: text, findings: texts, 'options?': only({ reason: text }) };
const onTask = (options: Record<string, unknown> = {}) => ({ id: text, 'options?': only(options) });

/** The parameters of each method, in order. */
const PARAMETERS = {
  openProject: {
    'options?': only({
      cwd: text,
      config: text,
      plugins: { type: 'array' },
      env: { type: 'object' },
      onProgress: true,
      signal: true,
    }),
  },
  run: { id: text, options: only({ ...PREPARE, ...RESUME }) },
  resume: onTask(RESUME),
  prepare: onTask(PREPARE),
  add: { id: text, repo: text },
  agent: { id: text, options: only(AGENT) },
  check: onTask(),
  accept: DECISION,
  revert: DECISION,
  commit: onTask({ message: text }),
  sync: onTask(),
  merge: onTask({ dryRun: flag }),
  remove: onTask({ force: flag }),
  release: onTask({ resetWorktree: flag }),
  restore: onTask({ from: text }),
  prune: { 'options?': only({ dryRun: flag, lost: flag }) },
  batch: {
    tasks: { type: 'array', items: BATCH_TASK },
    'options?': only({ jobs: number, timeoutMs: number, backoffMs: number }),
  },
  trial: { id: text, options: TRIAL },
  status: onTask({ changes: flag }),
  list: { 'options?': only({ all: flag, changes: flag }) },
  diff: onTask({ binary: flag }),
} satisfies Partial<Record<keyof Project | 'openProject', Record<string, unknown>>>;

type Method = keyof typeof PARAMETERS;

const nameOf = (parameter: string): string => parameter.replace('?', '');

/** One schema for all calls, so that the build can compile it ahead. */
export function callSchema(): Schema {
  const methods = Object.entries(PARAMETERS).map(([method, parameters]) => {
    const properties = Object.entries(parameters).map(([parameter, schema]) => [nameOf(parameter), schema]);
    const required = Object.keys(parameters).filter((parameter) => !parameter.endsWith('?'));
    return [method, only(Object.fromEntries(properties), required)];
  });
  return only(Object.fromEntries(methods));
}

export async function checkProjectOptions(options: ProjectOptions): Promise<void> {
  await checkCall('openProject', [options]);
  const { signal, onProgress } = options;
  if (signal !== undefined && !(signal instanceof AbortSignal)) refuse(['options.signal: must be an AbortSignal.']);
  if (onProgress !== undefined && typeof onProgress !== 'function') refuse(['options.onProgress: must be a function.']);
}

export function withCheckedCalls(project: Project): Project {
  const checked = Object.entries(project).map(([name, member]) => {
    if (!(name in PARAMETERS)) return [name, member];
    return [name, (...args: unknown[]) => checkCall(name as Method, args).then(() => member(...args))];
  });
  return Object.fromEntries(checked);
}

async function checkCall(method: Method, args: unknown[]): Promise<void> {
  const given = Object.keys(PARAMETERS[method]).map((parameter, position) => [nameOf(parameter), args[position]]);
  const problems = await schemaProblems(callSchema(), { [method]: Object.fromEntries(given) });
  if (problems.length > 0) refuse(problems);
}

function refuse(problems: string[]): never {
  throw new RepoyokeError('usage', problems.join('\n'), {
    hints: ['Nothing was changed. The types in the repoyoke package list every option.'],
  });
}
