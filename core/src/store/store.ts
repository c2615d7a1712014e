import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Storage } from '../contract/task.ts';
import { RepoyokeError } from '../errors.ts';
import { listFolder, movePath } from '../support/files.ts';
import { didYouMean } from '../support/text.ts';
import { readStored, writeStored } from './json-file.ts';
import { withDefaults, type TaskRecord } from './record.ts';

export interface BaseRecord {
  /** The checkout of the project that this base belongs to. */
  project: string;
}

export const STATE_FOLDER = '.repoyoke';

const TASK_ID = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.+@#=,-]*$/u;

/** One path segment that git accepts in a branch name, and that no program takes for a flag. */
export function taskIdProblem(id: string): string | undefined {
  const valid =
    typeof id === 'string' && TASK_ID.test(id) && !/\.\.|\.$|\.lock$/.test(id) && Buffer.byteLength(id) <= 200;
  if (valid) return undefined;
  return `${JSON.stringify(id)} cannot be a task id. Start with a letter or digit, and go on with those, "-", "_" or single dots.`;
}

export function checkTaskId(id: string): void {
  const problem = taskIdProblem(id);
  if (problem)
    throw new RepoyokeError('usage', problem, {
      hints: ['Choose an id such as T-1 or fix-login, and give the task itself with --prompt.'],
    });
}

/** Sorts by time, and is safe in a file name and in a ref. */
export function timeStamp(time = Date.now()): string {
  return new Date(time).toISOString().replaceAll(/[-:.]/g, '');
}

export function readRecord(file: string): TaskRecord | undefined {
  const stored = readStored<TaskRecord>(
    file,
    ({ repos, agent_runs: runs }) => Array.isArray(repos) && Array.isArray(runs),
  );

  return stored && withDefaults(stored);
}

/** The files under `<worktree_base>/.repoyoke`. */
export class Store {
  readonly base: string;
  readonly root: string;

  constructor(base: string) {
    this.base = base;
    this.root = join(base, STATE_FOLDER);
  }

  stateFolder(id: string): string {
    return `${this.root}/tasks/${id}`;
  }

  recordFile(id: string): string {
    return join(this.stateFolder(id), 'task.json');
  }

  lock(id: string): string {
    return join(this.root, 'locks', `${id}.lock`);
  }

  /** Held by a command that looks after the task between other commands. */
  attendLock(id: string): string {
    return join(this.root, 'locks', `${id}.attend`);
  }

  ids(): string[] {
    return listFolder(join(this.root, 'tasks')).filter((id) => existsSync(this.recordFile(id)));
  }

  read(id: string): TaskRecord | undefined {
    return readRecord(this.recordFile(id));
  }

  require(id: string): TaskRecord {
    checkTaskId(id);
    const record = this.read(id);
    if (record) return record;
    throw new RepoyokeError('usage', `There is no task ${id}.${didYouMean(id, this.ids())}`, {
      reason: 'unknown-task',
      hints: ['repoyoke status'],
    });
  }

  write(record: TaskRecord): void {
    record.updated_at = new Date().toISOString();
    writeStored(this.recordFile(record.id), record);
  }

  /** A value kept beside the record, because it may be large or is a plugin's. */
  storage<Value>(id: string, name: string): Storage<Value> {
    const file = join(this.stateFolder(id), 'data', `${encodeURIComponent(name)}.json`);
    return {
      read: () => readStored<{ value: Value }>(file)?.value,
      write: (value) => writeStored(file, { value }),
    };
  }

  /** `read`, for a glance that a broken record must not stop. The command on that task reports it. */
  peek(id: string): TaskRecord | undefined {
    try {
      return this.read(id);
    } catch {
      return undefined;
    }
  }

  /** Makes room for a new task with a finished one's id. */
  archive(id: string): void {
    if (existsSync(this.stateFolder(id))) movePath(this.stateFolder(id), join(this.root, 'history', id, timeStamp()));
  }

  /** Takes back a task that never began, and gives the id back to the one that `archive` put away. */
  withdraw(id: string): void {
    rmSync(this.stateFolder(id), { recursive: true, force: true });
    const history = join(this.root, 'history', id);
    const last = listFolder(history).sort().at(-1);
    if (last) movePath(join(history, last), this.stateFolder(id));
  }

  readOwner(): BaseRecord | undefined {
    return readStored(join(this.root, 'base.json'));
  }

  /** Refuses a base that another project uses. */
  checkOwner(project: string): void {
    const owner = this.readOwner()?.project;
    if (!owner || owner === project || !existsSync(owner)) return;
    throw new RepoyokeError('config', `The worktree base ${this.base} belongs to the project at ${owner}.`, {
      hints: ['Give this project a worktree_base of its own.'],
    });
  }

  claim(project: string): void {
    this.checkOwner(project);
    if (this.readOwner()?.project === project) return;
    mkdirSync(this.base, { recursive: true });
    mkdirSync(this.root, { recursive: true, mode: 0o700 });
    writeStored(join(this.root, 'base.json'), { project });
  }
}
