import { join } from 'node:path';
import type { Environment } from '../contract/agent.ts';
import type { Hooks } from '../contract/hooks.ts';
import type { LandingPlan } from '../contract/project.ts';
import type { Site, Storage, Task } from '../contract/task.ts';
import { RepoyokeError } from '../errors.ts';
import type { Tip } from '../git/refs.ts';
import { REPO_VARIABLE_PREFIX, repoVariable } from '../process/environment.ts';
import type { Runtime } from '../runtime.ts';
import type { RepoRecord, TaskRecord } from '../store/record.ts';
import { mapConcurrently } from '../support/concurrency.ts';
import { replaceEach } from '../support/redact.ts';
import { viewOf } from '../support/view.ts';
import { layoutLinks } from '../worktree/layout.ts';
import { Worktree } from '../worktree/worktree.ts';
import { transitions, type DetailsOf, type Transition } from './lifecycle.ts';
import { stopRequestFor } from './stop-request.ts';
import { Secrets } from './secrets.ts';
import { makeTempFolder } from './temp-folders.ts';

/** `first` is the task's prompt; `pending` is one that the agent has not yet carried out. */
export interface Prompts {
  first: string | null;
  pending: string | null;
}

/** The log that `logs` shows: every agent run's progress as it was shown. */
export const PROGRESS_LOG = 'agent';

export interface LandingQueue {
  /** True for the first task to ask: one warm room serves them all. */
  claimWarmUp(): boolean;
  /** Whether the task can wait for others. */
  takes(task: OpenTask): boolean;
  land(task: OpenTask): Promise<LandingPlan[]>;
}

const MOST_WARNINGS = 200;

function viewOfTask(task: OpenTask): Task {
  return viewOf(
    task,
    ['id', 'folder', 'stateFolder', 'recordsFolder', 'prompt', 'env', 'site', 'storage', 'warn', 'redact', 'portable'],
    {
      get repos() {
        return task.repos.map(({ view }) => view);
      },
      get project() {
        return task.project.view;
      },
      get allowed() {
        return structuredClone(task.record.allowed);
      },
      secrets: () => structuredClone(task.secrets.known()),
      keepSecret: (files: string[]) => task.secrets.addFiles(files),
      makeTempFolder: () => makeTempFolder(task),
    },
  );
}

/** A task's record with its worktrees, for the length of one command. Plugins get its `view`. */
export class OpenTask {
  readonly id: string;
  readonly folder: string;
  readonly stateFolder: string;
  readonly runtime: Runtime;
  readonly hooks: Hooks;
  readonly record: TaskRecord;
  readonly prompts: Storage<Prompts>;
  readonly secrets: Secrets;
  readonly view: Task;
  repos: Worktree[] = [];
  /** The guards have looked in this command, and no worktree has changed since. */
  guarded = false;
  /** The only repos that this command commits and lands, if not all. */
  scope: readonly Worktree[] | undefined;
  /** With one, the task is validated only when it lands, together with those that wait with it. */
  queue: LandingQueue | undefined;
  /** Runs when the command ends, before its outcome is recorded. */
  readonly cleanUps: (() => Promise<void>)[] = [];
  /** This command only shows what would happen, so its failure is not kept. */
  isRehearsal = false;
  /** This command was given a commit message. */
  hasNewMessage = false;
  /** The commits to start from, by repo, in place of the integration branches' tips. */
  startFrom: ReadonlyMap<string, Tip> | undefined;
  #site: Site | undefined;
  /** The finished task that had this id, whose kept branches a new one may take up. */
  predecessor: TaskRecord | undefined;
  #fault: RepoyokeError | undefined;
  #saved: string | undefined;

  constructor(runtime: Runtime, record: TaskRecord) {
    this.id = record.id;
    this.folder = join(runtime.store.base, record.id);
    this.stateFolder = runtime.store.stateFolder(record.id);
    this.runtime = runtime;
    this.hooks = runtime.hooks;
    this.record = record;
    this.prompts = this.storage('core.prompts');
    this.secrets = new Secrets(runtime, record.id, () => this.prompt);
    this.setRepos(record.repos);
    this.view = viewOfTask(this);
  }

  get project(): Worktree {
    return this.repos.at(-1)!;
  }

  get products(): Worktree[] {
    return this.repos.slice(0, -1);
  }

  get recordsFolder(): string | null {
    return this.record.records_folder ? `${this.record.records_folder}/${this.id}` : null;
  }

  get prompt(): string | null {
    return this.prompts.read()?.first ?? null;
  }

  get env(): Environment {
    const env: Environment = {
      ...this.runtime.env,
      REPOYOKE_TASK: this.id,
      REPOYOKE_PORT: this.record.port?.toString(),
    };
    if (this.record.flat) return env;
    for (const { name, path } of this.repos) env[repoVariable(name)] = path;
    env[`${REPO_VARIABLE_PREFIX}NAMES`] = this.products.map(({ name }) => name).join(',');
    return env;
  }

  /** The worktrees, as a place where commands run. */
  get site(): Site {
    return (this.#site ??= Object.freeze({
      isRoom: false,
      folder: this.folder,
      checkouts: this.repos.map(({ checkout }) => checkout),
      links: [...layoutLinks(this.folder, this.repos).keys()],
    }));
  }

  setRepos(records: RepoRecord[]): void {
    const known = new Map(this.repos.map((repo) => [repo.record, repo]));
    this.record.repos = records;
    this.#site = undefined;
    this.repos = records.map(
      (record) => known.get(record) ?? new Worktree(this.runtime, this.record, record, () => (this.guarded = false)),
    );
  }

  save(): void {
    if (JSON.stringify(this.record) === this.#saved) return;
    this.runtime.store.write(this.record);
    this.#saved = JSON.stringify(this.record);
  }

  /** Moves the task on in its lifecycle, and saves it. */
  mark<Name extends Transition>(name: Name, ...details: DetailsOf<Name>): void {
    (transitions[name] as (record: TaskRecord, ...details: unknown[]) => void)(this.record, ...details);
    this.save();
  }

  storage<Value>(name: string): Storage<Value> {
    return this.runtime.store.storage(this.id, name);
  }

  logFile(name: string): string {
    return join(this.stateFolder, 'logs', `${name}.log`);
  }

  warn(message: string): void {
    const text = this.redact(message);
    const { warnings } = this.record;
    if (warnings.includes(text) || warnings.length >= MOST_WARNINGS) return;
    warnings.push(text);
    this.runtime.emit({ type: 'warning', task: this.id, text });
  }

  redact(text: string): string {
    return this.secrets.redact(text);
  }

  portable(text: string): string {
    const { store, env } = this.runtime;
    const places = this.repos.flatMap(({ name, path, source }): [string, string][] => [
      [path, `<${name}>`],
      [source, `<${name} checkout>`],
    ]);
    places.push([store.base, '<worktree_base>']);
    if (env.HOME && env.HOME.length > 1) places.push([`${env.HOME}/`, '~/']);
    return replaceEach(this.redact(text), places);
  }

  /** Shows a step and its time. */
  async timed<Result>(
    step: string,
    repo: Worktree | undefined,
    work: () => Promise<Result>,
    { isGood = () => true, command }: { isGood?(result: Result): boolean; command?: string } = {},
  ): Promise<Result> {
    const event = { task: this.id, step, repo: this.record.flat ? undefined : repo?.name, command };
    const started = performance.now();
    let ok = false;
    this.runtime.emit({ type: 'step-start', ...event });
    try {
      const result = await work();
      ok = isGood(result);
      return result;
    } finally {
      this.runtime.emit({ type: 'step-end', ...event, ok, ms: Math.round(performance.now() - started) });
    }
  }

  delivers(repo: Worktree): boolean {
    return this.scope?.includes(repo) ?? true;
  }

  eachRepo<Result>(work: (repo: Worktree) => Promise<Result>): Promise<Result[]> {
    return mapConcurrently(this.repos, work);
  }

  /** For when time has passed, or code has run, in which files or git's state may have changed. */
  forget(): void {
    for (const repo of this.repos) repo.forget();
  }

  isInterrupted(): boolean {
    return this.runtime.abort?.aborted === true || stopRequestFor(this.runtime.store, this.id) !== undefined;
  }

  /** For a fault that shows outside any step. */
  stopFor(fault: RepoyokeError): void {
    this.#fault ??= fault;
    this.warn(fault.message);
  }

  /** Called between steps, where stopping leaves nothing half done. */
  throwIfInterrupted(): void {
    if (this.#fault) throw this.#fault;
    if (this.isInterrupted()) throw this.interruption();
  }

  interruption(): RepoyokeError {
    return new RepoyokeError('unexpected', `${this.id} was interrupted. Its work is kept.`, {
      reason: 'interrupted',
      hints: [`repoyoke resume ${this.id}`],
    });
  }

  dispose(): void {
    for (const repo of this.repos) repo.snapshots.dispose();
  }
}
