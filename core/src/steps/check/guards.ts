import { PROJECT } from '../../config/resolve.ts';
import type { CountedChange, RawPath } from '../../contract/git.ts';
import type { Note } from '../../contract/report.ts';
import type { Finding, FindingInput } from '../../contract/task.ts';
import { RepoyokeError } from '../../errors.ts';
import { displayPath, rawPathOf } from '../../git/paths.ts';
import { trustIn } from '../../git/settings.ts';
import { spellEntry } from '../../git/trees.ts';
import type { CollectingCheck } from '../../plugins/hooks.ts';
import { listSome, showCommand } from '../../support/text.ts';
import { changesStorage, changesToReport, describeChanges } from '../../task/changes.ts';
import { hasLanded } from '../../task/lifecycle.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { checkTargets, TARGETS } from '../../task/targets.ts';
import { followBase } from '../../worktree/base.ts';
import type { Worktree } from '../../worktree/worktree.ts';

const MOST_NOTES = 1000;

export interface TreeToCheck {
  from: string;
  tree: string;
  changes: CountedChange[];
  merged: boolean;
  stagedOnly: RawPath[];
  /** Gets the guards' notes. */
  notes?: Note[];
}

/** Runs every guard on every repo, and records the changes and the open findings. */
export async function runGuards(task: OpenTask): Promise<void> {
  if (task.guarded) return;
  const { record } = task;
  const absent = absentGuards(task);
  if (absent.length > 0) {
    throw new RepoyokeError(
      'blocked',
      `${task.id} was started with the guard ${listSome(absent)}, which is not loaded.`,
      {
        reason: 'plugin',
        hints: ['Go on from the program that started it, or load a plugin of that name with --plugin.'],
      },
    );
  }
  const ofState = (await task.eachRepo((repo) => askGuards(task, repo))).flat();
  if (ofState.length > 0) {
    // The snapshot is not taken, so what was found in the files before is not known to be gone.
    record.findings = [
      ...ofState,
      ...record.findings.filter(({ id, kind }) => kind === 'file' && !ofState.some((other) => other.id === id)),
    ];
    return task.save();
  }

  await task.eachRepo(async (repo) => {
    repo.record.trust = trustIn(await repo.gitConfig());
    await followBase(repo);
  });
  const treesBefore = checkedTrees(task);
  const checked = await task.eachRepo(async (repo) => {
    const { tree, stagedOnly } = await repo.snapshots.take();
    const changes = await repo.changesBetween(repo.base, tree);
    repo.record.tree = tree;
    const notes: Note[] = [];
    const findings = await askGuards(task, repo, {
      notes,
      from: repo.base,
      tree,
      changes,
      stagedOnly: repo.operation() ? [] : stagedOnly,
      merged: false,
    });
    return { changes: describeChanges(repo, await changesToReport(repo, changes)), findings, notes };
  });
  const changes = [...checked.slice(-1), ...checked.slice(0, -1)].flatMap((repo) => repo.changes);
  changesStorage(task.runtime.store, task.id).write(changes);
  record.findings = checked.flatMap(({ findings }) => findings);
  record.notes = checked.flatMap(({ notes }) => notes).slice(0, MOST_NOTES);
  // What the validations found holds for as long as the files do.
  const ofValidations =
    checkedTrees(task) === treesBefore ? record.objections.filter(({ guard }) => guard !== TARGETS) : [];
  record.objections = stillOpen(task, [...checkTargets(record, changes), ...ofValidations]);
  record.unchecked_run = false;
  task.guarded = true;
  task.save();
}

/** Names the files that the guards last saw. */
export function checkedTrees({ repos }: OpenTask): string {
  return repos.map(({ record }) => record.tree).join();
}

export function absentGuards({ record }: OpenTask): string[] {
  return record.object_guards.filter((name) => !record.guards.on.includes(name));
}

/** `runGuards`, as a step that people see. */
export function showGuardsRunning(task: OpenTask): Promise<void> {
  return task.timed('check', undefined, () => runGuards(task), {
    isGood: () => guardFindings(task).length === 0,
  });
}

/** The open findings of one phase: `state`, or `tree` when a tree is given. */
export async function askGuards(task: OpenTask, repo: Worktree, subject?: TreeToCheck): Promise<Finding[]> {
  const found = new Map<string, Finding>();
  const changes = Object.freeze([...(subject?.changes ?? [])]);
  let byPath: Map<RawPath, CountedChange> | undefined;
  const changeAt = (path: RawPath): CountedChange | undefined =>
    (byPath ??= new Map(changes.map((change) => [change.rawPath, change]))).get(path);

  let isOver = false;
  const check: CollectingCheck = {
    task: task.view,
    repo: repo.view,
    phase: subject ? 'tree' : 'state',
    afterRun: task.record.unchecked_run,
    from: subject?.from ?? repo.base,
    tree: subject?.tree ?? null,
    changes,
    merged: subject?.merged ?? false,
    stagedOnly: subject?.stagedOnly ?? [],
    roundStart: repo.record.round_start,
    note: ({ rawPath, message }) =>
      void subject?.notes?.push({ path: repo.label(displayPath(rawPath)), message: task.redact(message) }),
    collect(guard, input, crashed) {
      if (isOver) return task.stopFor(reportedLate(guard));
      const finding = { ...toFinding(task, repo, guard, input, changeAt), ...(subject?.merged && { merged: true }) };
      if (crashed) finding.kind = 'crash';
      else if (isPutBack(repo, finding.rawPath === undefined ? undefined : changeAt(finding.rawPath))) return;
      const key = `${guard}\0${finding.id}`;
      const earlier = found.get(key);
      found.set(key, earlier ? combine(earlier, finding) : finding);
    },
  };
  await task.hooks.checkProtected.promise(check as never);
  isOver = true;
  return stillOpen(task, [...found.values()]);
}

function isPutBack({ record }: Worktree, change: CountedChange | undefined): boolean {
  return change !== undefined && record.put_back.includes(spellEntry(change));
}

/** All that is open but what the validations found, which only they can lift. */
function guardFindings({ record }: OpenTask): Finding[] {
  return [...record.findings, ...record.objections.filter(({ guard }) => guard === TARGETS)];
}

export function throwIfBlocked(task: OpenTask, findings = guardFindings(task)): void {
  const { id } = task;
  const [first] = findings;
  if (!first) return;
  const ids = [...new Set(findings.map((finding) => finding.id))];
  const settle = (verb: string): string =>
    showCommand(['repoyoke', verb, id, ...ids.slice(0, 5).map((name) => name.replace(/^-/, `${PROJECT}:-`))]);
  const resume = `repoyoke resume ${id}`;
  const hints =
    first.kind === 'crash'
      ? [resume]
      : task.record.findings.length === 0
        ? [resume, settle('accept')]
        : [settle('accept'), settle('revert'), resume];
  const landed = hasLanded(task.record) ? 'Nothing more has landed' : 'Nothing has landed';
  const message = `${id} is blocked by ${listSome(ids)}. ${landed}, and every worktree is as it was.`;
  throw new RepoyokeError('blocked', message, { hints });
}

function reportedLate(guard: string): RepoyokeError {
  return new RepoyokeError('blocked', `Plugin "${guard}" called report() after its checkProtected tap had ended.`, {
    reason: 'plugin',
    hints: ['Have it use tapPromise, and await all that it starts.'],
  });
}

function toFinding(
  task: OpenTask,
  repo: Worktree,
  guard: string,
  { rawPath, subject, message, reason, fingerprint, diff, settledWith }: FindingInput,
  changeAt: (path: RawPath) => CountedChange | undefined,
): Finding {
  if (typeof message !== 'string' || typeof (rawPath ?? subject) !== 'string') {
    throw new Error('report() needs a message, and a rawPath or a subject.');
  }
  const change = changeAt(rawPath ?? rawPathOf(subject!));
  const path = rawPath ?? change?.rawPath;
  const content = change && (change.after ? `${change.after.mode} ${change.after.id}` : 'deleted');
  return {
    id: repo.label(subject ?? displayPath(rawPath!)),
    guard,
    message: task.redact(message),
    reason,
    repo: repo.name,
    kind: path === undefined ? 'state' : 'file',
    rawPath: path,
    fingerprint: fingerprint ?? content ?? message,
    diff: diff && task.redact(diff),
    settledWith: settledWith?.length ? settledWith : undefined,
  };
}

function combine(first: Finding, second: Finding): Finding {
  const joined = (a: string, b: string): string => (a === b ? a : `${a} ${b}`);
  return {
    ...second,
    ...first,
    kind: second.kind === 'crash' ? 'crash' : first.kind,
    message: joined(first.message, second.message),
    fingerprint: joined(first.fingerprint, second.fingerprint),
  };
}

export function stillOpen({ record }: OpenTask, findings: Finding[]): Finding[] {
  const accepted = new Set(
    record.decisions
      .filter(({ action }) => action === 'accept')
      .map(({ guard, finding, fingerprint }) => `${guard}\0${finding}\0${fingerprint}`),
  );
  return findings.filter(
    ({ guard, id, fingerprint, kind }) => kind === 'crash' || !accepted.has(`${guard}\0${id}\0${fingerprint}`),
  );
}
