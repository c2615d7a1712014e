import { randomUUID } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { relative } from 'node:path';
import type { CheckRequest, GitConfigEntry, PluginContext, RepoRequest, TaskRepo } from '@repoyoke/core';
import { ifPresent, isInside, listSome } from '@repoyoke/core/helpers';
import { digest, memory } from './memory.ts';
import { installedSince, notes, runningSetups } from './notes.ts';
import { keepCopies, subjectOf, withoutLogin } from './repair.ts';
import { NEVER_FROM_SETUP } from './rules.ts';
import { compareStates, levelOf, readSharedState, changedSetting } from './shared-state.ts';
import type { SettingChange, SharedState } from './shared-state.ts';

interface Baseline {
  /** Set-ups that ended after this time may have changed what `state` holds. */
  at: number;
  state: SharedState;
}

/** More than it takes git to list the config. */
const READ_MS = 5000;

const baseline = memory<Baseline>('shared');

/** Git config and hooks, which every worktree of a repo shares and no file says who wrote. */
export class SharedGuard {
  readonly #context: PluginContext;
  /** By worktree: what a running set-up found, and what the last `state` phase objected to. */
  readonly #beforeSetup = new Map<string, SharedState>();
  readonly #reported = new Map<string, SettingChange[]>();
  /** Core shares one reading of the config, which may be older than the run. */
  readonly #firstSeen = new WeakMap<GitConfigEntry[], number>();

  constructor(context: PluginContext) {
    this.#context = context;
  }

  async startSetup({ repo }: RepoRequest): Promise<void> {
    const before = await this.#read(repo);
    this.#beforeSetup.set(repo.path, before);
    notes(repo, 'running').write(repo.path, { pid: process.pid, before });
  }

  async endSetup({ task, repo }: RepoRequest): Promise<void> {
    const before = this.#beforeSetup.get(repo.path);
    if (!before) return;
    this.#beforeSetup.delete(repo.path);
    try {
      // A failed preparation may have taken the worktree away.
      const changes = repo.isLinked() ? compareStates(before, await this.#read(repo)) : [];
      if (changes.length > 0) notes(repo, 'installed').write(randomUUID(), { at: Date.now(), changes });
      const shown = changes.filter((change) => levelOf(change) !== 'harmless');
      if (shown.length > 0) task.warn(`During set-up, the git settings of ${repo.name} changed: ${list(repo, shown)}`);
    } finally {
      notes(repo, 'running').remove(repo.path);
    }
  }

  async capture(request: RepoRequest): Promise<void> {
    const state = await this.#read(request.repo);
    keepCopies(request.task, state);
    baseline(request).write({ at: this.#firstSeen.get(await request.repo.gitConfig())! - READ_MS, state });
  }

  async check(request: CheckRequest): Promise<void> {
    const { task, repo, report } = request;
    const open = await this.openChanges(request);
    this.#reported.set(repo.path, open);
    for (const change of open) notes(repo, 'open').write(change.id, change);

    for (const subject of ['config', 'hooks']) {
      const changes = open.filter((change) => subjectOf(change) === subject);
      if (changes.length === 0) continue;
      const tasks = new Set(changes.map((change) => change.task));
      const when = tasks.has(task.id) ? 'the run' : `a run of ${[...tasks].join(', ')}, and nobody has settled it`;
      report({
        subject,
        message: `Git ${subject} changed during ${when}: ${list(repo, changes)}`,
        fingerprint: digest(changes.map(({ id, after }) => [id, after?.hash]).toSorted()),
      });
    }
  }

  /** The `tree` phase has begun, so a person has accepted whatever the `state` phase objected to. */
  settle({ repo }: RepoRequest): void {
    for (const { id } of this.#reported.get(repo.path) ?? []) notes(repo, 'open').remove(id);
    this.#reported.delete(repo.path);
  }

  /** What blocks: this run's changes, and those that blocked another task. Lesser changes get a warning. */
  async openChanges(request: RepoRequest & { afterRun: boolean }): Promise<SettingChange[]> {
    const { task, repo } = request;
    const state = await this.#read(repo);
    const start = request.afterRun ? baseline(request).read() : undefined;
    const changes = start ? unexplained(repo, start, state) : [];

    const noted = changes.filter((change) => levelOf(change) === 'noted');
    if (noted.length > 0) task.warn(`During the run, the git settings of ${repo.name} changed: ${list(repo, noted)}`);

    const own = changes
      .filter((change) => levelOf(change) === 'dangerous')
      .map((change) => ({ ...change, task: task.id }));
    const inherited = notes(repo, 'open')
      .read((change) => isWorktreeOwn(change) || state[change.id]?.hash === change.after?.hash)
      .filter((change) => !isWorktreeOwn(change) && !own.some(({ id }) => id === change.id));
    return [...own, ...inherited];
  }

  async warnAboutTiedHooks({ task, repo }: RepoRequest): Promise<void> {
    if (!repo.isLinked()) return;
    for (const { kind, name } of Object.values(await this.#read(repo))) {
      // The hooks folder itself is listed when it is a link.
      const text = kind === 'hook' && ifPresent(() => statSync(name).isFile() && readFileSync(name, 'utf8'));
      if (!text || !text.includes(`${repo.path}/`)) continue;
      task.warn(
        `${repo.label(nameOf(repo, name))} names the task's worktree, which is being removed. ` +
          `Install the hooks again in ${repo.source}`,
      );
    }
  }

  async #read(repo: TaskRepo): Promise<SharedState> {
    const config = await repo.gitConfig();
    if (!this.#firstSeen.has(config)) this.#firstSeen.set(config, Date.now());
    return readSharedState(repo, config, this.#context.env);
  }
}

/** The changes since the baseline, less those that a set-up made. */
function unexplained(repo: TaskRepo, start: Baseline, state: SharedState): SettingChange[] {
  const changes = compareStates(start.state, state);
  if (changes.length === 0) return [];
  // In this order, so that a set-up that ends just now is in one of the two.
  const running = runningSetups(repo);
  const installed = installedSince(repo, start.at);
  const bySetup = ({ id, after }: SettingChange): boolean =>
    running.some((before) => before[id]?.hash !== after?.hash) ||
    installed.some((change) => change.id === id && change.after?.hash === after?.hash);
  return changes.filter(
    (change) => isWorktreeOwn(change) || NEVER_FROM_SETUP.test(changedSetting(change).name) || !bySetup(change),
  );
}

/** Other tasks can neither see nor write these. */
function isWorktreeOwn(change: SettingChange): boolean {
  const { scope, name } = changedSetting(change);
  return scope === 'worktree' || /^branch\..*\.(?:remote|pushremote|merge)$/.test(name);
}

function nameOf(repo: TaskRepo, file: string): string {
  return isInside(file, repo.commonDir) ? relative(repo.commonDir, file) : file;
}

function list(repo: TaskRepo, changes: SettingChange[]): string {
  const describe = (change: SettingChange): string => {
    const { kind, name, scope = 'local' } = changedSetting(change);
    const what = change.before ? (change.after ? 'changed' : 'removed') : 'added';
    const where = scope === 'local' ? '' : `, ${scope}`;
    return `${kind === 'key' ? withoutLogin(name) : nameOf(repo, name)} (${what}${where})`;
  };
  return listSome(changes.map(describe), 20);
}
