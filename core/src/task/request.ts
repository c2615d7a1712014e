import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { PROMPT_LIMIT_MB, refuseLargerThan } from '../config/data-file.ts';
import { chooseProducts, PROJECT } from '../config/resolve.ts';
import type { ResumeOptions, RunOptions } from '../contract/project.ts';
import { RepoyokeError } from '../errors.ts';
import type { Runtime } from '../runtime.ts';
import { checkTaskId } from '../store/store.ts';
import { firstLine } from '../support/text.ts';
import type { OpenTask } from './open-task.ts';
import { refuseInsideAgent } from './preconditions.ts';
import { chooseProvider, providerNamed } from './provider.ts';
import { parseTarget } from './targets.ts';

/** Node's timers overflow beyond this. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

/** Refuses bad options before anything changes, and returns them with the targets spelled as changes are. */
export function checkRequest<Options extends ResumeOptions>(
  runtime: Runtime,
  options: Options,
  products: string[],
): Options {
  const { prompt, provider, message, timeoutMs } = options;
  if (prompt !== undefined) refuseLargerThan(PROMPT_LIMIT_MB, Buffer.byteLength(prompt), 'The prompt');
  if (prompt?.trim() === '')
    throw new RepoyokeError('usage', 'The prompt is empty.', { hints: ['Say what the agent should do.'] });
  if (message?.trim() === '')
    throw new RepoyokeError('usage', 'The commit message is empty.', { hints: ['Leave it out, or write one.'] });
  if (timeoutMs !== undefined && !(timeoutMs > 0 && timeoutMs <= LONGEST_TIMEOUT_MS)) {
    throw new RepoyokeError('usage', 'The timeout must be more than nothing and at most 24 days.', {
      hints: ['Try --timeout 30m.'],
    });
  }
  chooseProducts(runtime.config, Object.keys(options.repoMessages ?? {}));
  if (provider !== undefined) providerNamed(runtime, provider);
  checkAllowance(runtime, options);
  for (const target of options.targets ?? []) {
    const [first = '', ...rest] = target.split('/');
    if (!products.includes(first) || rest.length === 0 || existsSync(join(runtime.config.project.source, first)))
      continue;
    throw new RepoyokeError('usage', `The target ${target} would lie in the project repo, which has no ${first}.`, {
      hints: [`Write ${first}:${rest.join('/')} for the product, or ${PROJECT}:${target} for a new folder.`],
    });
  }
  return { ...options, targets: options.targets?.map((target) => parseTarget(target, products)) };
}

/** To allow a change is to settle its finding beforehand, which is a person's business. */
function checkAllowance(runtime: Runtime, { allow = [], allowDependencies }: ResumeOptions): void {
  if (allow.length > 0 || allowDependencies) refuseInsideAgent(runtime);
  const names = [PROJECT, ...runtime.config.repos.map(({ name }) => name)];
  const bad = allow.find((pattern) => !pattern.trim() || !names.includes(/^([\w-]+):/.exec(pattern)?.[1] ?? PROJECT));
  if (bad === undefined) return;
  throw new RepoyokeError('usage', `--allow "${bad}" names no file of a declared repo.`, {
    hints: [`Give a glob, alone or after one of these and a colon: ${names.join(', ')}`],
  });
}

export function missingPrompt(command: string): RepoyokeError {
  return new RepoyokeError('usage', 'The agent needs a prompt.', {
    hints: [`repoyoke ${command} --prompt <text>`, `repoyoke ${command} --prompt-file <file>`],
  });
}

/** Keeps checked options with the task, so that `resume` goes on as it was asked to. */
export function rememberRequest(task: OpenTask, options: ResumeOptions): void {
  const { record } = task;
  if (options.provider && options.provider !== record.provider)
    Object.assign(record, { provider: options.provider, model: null });
  record.model = options.model ?? record.model;
  record.timeout_ms = options.timeoutMs ?? record.timeout_ms;
  task.hasNewMessage = options.message !== undefined && options.message !== record.message;
  // A new message that answers one repo's hooks is not for the repos whose hooks took the old one.
  if (task.hasNewMessage && record.setback?.reason !== 'message')
    for (const repo of record.repos) delete repo.accepted_message;
  record.message = options.message ?? record.message;
  task.hasNewMessage ||= Object.entries(options.repoMessages ?? {}).some(
    ([name, text]) => record.repo_messages[name] !== text,
  );
  Object.assign(record.repo_messages, options.repoMessages);
  if (options.merge !== undefined) record.stop_after_commit = !options.merge;
  for (const path of options.targets ?? []) {
    if (!record.targets.some((target) => target.path === path)) record.targets.push({ path, covered: false });
  }
  record.allowed = {
    paths: [...new Set([...record.allowed.paths, ...(options.allow ?? [])])],
    dependencies: options.allowDependencies ?? record.allowed.dependencies,
  };
  const { prompt } = options;
  const heading = options.message ?? record.title ?? prompt;
  if (heading) record.title = firstLine(task.redact(heading));
  if (prompt === undefined) return;
  // What an unattended round did stays a finding until it is settled.
  if (!record.findings.some(({ kind }) => kind === 'file')) for (const repo of record.repos) repo.round_start = null;
  // A prompt that the agent has not finished still stands.
  const { first, pending } = task.prompts.read() ?? {};
  task.prompts.write({
    first: first ?? prompt,
    pending: pending && pending !== prompt ? `${pending}\n\n${prompt}` : prompt,
  });
}

/** `checkRequest` and `rememberRequest`, for a task that exists. */
export function takeRequest(task: OpenTask, options: ResumeOptions): void {
  const { record, runtime } = task;
  const products = task.repos.length > 0 ? task.products : chooseProducts(runtime.config, record.products);
  const names = products.map(({ name }) => name);
  rememberRequest(task, checkRequest(runtime, options, names));
  rememberPlugins(task);
}

/** A plugin that this command has switched off stays remembered: `SPEC=false` holds for one command only. */
export function rememberPlugins({ record, runtime }: OpenTask): void {
  const byPlugin = [...record.plugin_flags, ...runtime.flags].map((flag) => [flag.split('={')[0], flag] as const);
  record.plugin_flags = [...new Map(byPlugin).values()];
}

/** `checkRequest`, for a new run, with its provider chosen. */
export async function checkRun(runtime: Runtime, id: string, options: RunOptions): Promise<RunOptions> {
  checkTaskId(id);
  if (options.prompt === undefined) throw missingPrompt(`run ${id}`);
  const products = chooseProducts(runtime.config, options.repos ?? null).map(({ name }) => name);
  const request = checkRequest(runtime, options, products);
  return { ...request, provider: await chooseProvider(runtime, options.provider), merge: options.merge ?? true };
}

/** A task that held no work is used again, without what it was asked before. */
export function rememberRun(task: OpenTask, request: RunOptions): void {
  Object.assign(task.record, {
    targets: [],
    allowed: { paths: [], dependencies: false },
    session: null,
    message: null,
    repo_messages: {},
    title: null,
    model: null,
    timeout_ms: null,
    plan_committed: false,
  });
  task.prompts.write({ first: null, pending: null });
  rememberRequest(task, request);
}

/** A person who commits or merges has taken the work as it is, so `resume` no longer owes the agent or a stop. */
export function forgetRequest(task: OpenTask): void {
  task.record.stop_after_commit = false;
  task.prompts.write({ first: task.prompt, pending: null });
}

export function hasPendingPrompt(task: OpenTask): boolean {
  return Boolean(task.prompts.read()?.pending);
}
