import type { ErrorReport, State } from '../contract/report.ts';
import type { Finding } from '../contract/task.ts';
import type { Deliveries, Landed, Lifecycle, RepoRecord, TaskRecord } from '../store/record.ts';
import { firstLine } from '../support/text.ts';

// Every way in which a task moves on, and what follows from where it stands. Nothing else writes these fields, and
// nothing here touches git or the disk.

/** Stands where a guard's name would, in the finding for a failed validation. */
export const VALIDATIONS = 'validations';
/** The same, in the finding for a library that must be published first. */
export const RELEASE = 'release';

function move(record: TaskRecord, change: Partial<Lifecycle>): void {
  Object.assign(record, change);
}

export const transitions = {
  /** A record that is still busy was left by a command that died. */
  commandStarted(record: TaskRecord): void {
    const died: ErrorReport = { kind: 'unexpected', reason: 'killed', message: 'A command died.', hints: [] };
    move(record, { busy: true, error: null, setback: record.setback ?? (record.busy ? died : null) });
  },

  /** A refusal changes nothing, and findings speak for themselves, so neither is a setback. */
  commandEnded(record: TaskRecord, failure?: ErrorReport): void {
    const error = (record.step !== null && failure) || null;
    const isSetback =
      error && error.kind !== 'usage' && error.kind !== 'refused' && !(error.kind === 'blocked' && isBlocked(record));
    move(record, { busy: false, error, setback: isSetback ? error : record.setback });
  },

  /** What a rehearsal would have met is told, and not kept. */
  rehearsalEnded: (record: TaskRecord): void => move(record, { busy: false }),

  /** The task was refused before it had anything. */
  withdrawn: (record: TaskRecord): void => move(record, { step: null }),

  /** A finished task's kept branches are to get worktrees again. */
  reopened: (record: TaskRecord): void => move(record, { step: 'prepare' }),

  prepared(record: TaskRecord): void {
    if (record.step === 'prepare') move(record, { step: hasLanded(record) ? 'check' : 'agent', setback: null });
  },

  agentStarted: (record: TaskRecord): void => move(record, { step: 'agent' }),

  agentFinished: (record: TaskRecord): void => move(record, { step: 'check', setback: null }),

  /** The files may differ from what was last checked. An agent run that is still due stays so. */
  checkFellDue(record: TaskRecord): void {
    if (record.step !== 'agent') move(record, { step: 'check' });
  },

  checked(record: TaskRecord, work: { uncommitted: boolean; toLand: boolean }): void {
    const withNoWork = hasLanded(record) ? 'remove' : 'agent';
    const step = work.uncommitted ? 'commit' : work.toLand || record.landing ? 'merge' : withNoWork;
    move(record, { step, setback: null });
  },

  synced: (record: TaskRecord): void =>
    move(record, { step: record.step === 'agent' ? 'agent' : 'check', setback: null }),

  conflictsTakenIn: (record: TaskRecord): void => move(record, { step: 'check' }),

  landingStarted: (record: TaskRecord): void => move(record, { landing: true }),

  repoLanded(_record: TaskRecord, repo: RepoRecord, landed: Landed): void {
    const earlier = repo.landed && repo.landed.commit !== landed.commit ? [repo.landed] : [];
    Object.assign(repo, { landed, landed_before: [...repo.landed_before, ...earlier] } satisfies Deliveries);
  },

  /** The user has taken the latest landing off the integration branch. */
  landingTakenBack(_record: TaskRecord, repo: RepoRecord): void {
    Object.assign(repo, { landed: null });
  },

  /** With only some repos landed, the others' work has yet to be checked against them. */
  landingFinished(record: TaskRecord, isWhole = true): void {
    move(record, { landing: false, step: isWhole ? 'remove' : 'check', setback: null });
  },

  /** An interruption that a person asked for is no setback. */
  stopped: (record: TaskRecord): void => move(record, { setback: null }),

  released(record: TaskRecord): void {
    if (record.step !== null) move(record, { released: true });
  },

  /** A discard names the rescue that gets the work. */
  removalStarted: (record: TaskRecord, discardTo?: string): void => move(record, { removing: discardTo ?? true }),

  removalRefused: (record: TaskRecord): void => move(record, { removing: false }),

  removed(record: TaskRecord): void {
    const released = record.released || typeof record.removing === 'string';
    move(record, { step: null, setback: null, removing: false, landing: false, released });
  },

  /** A discard saved its record while the command that made it was at work. */
  discardRestored: (record: TaskRecord): void => move(record, { busy: false, released: false, removing: false }),

  takenUpAgain: (record: TaskRecord): void => move(record, { released: false }),
};

export type Transition = keyof typeof transitions;
export type DetailsOf<Name extends Transition> =
  Parameters<(typeof transitions)[Name]> extends [TaskRecord, ...infer Details] ? Details : never;

export function hasLanded({ repos }: TaskRecord): boolean {
  return repos.some(({ landed }) => landed);
}

export function openFindings({ findings, objections }: TaskRecord): Finding[] {
  return [...findings, ...objections];
}

/** A failed validation that a person may accept is still a failure. */
function isBlocked(record: TaskRecord): boolean {
  return openFindings(record).some(({ guard }) => guard !== VALIDATIONS);
}

/** The state is never stored, so a crash cannot leave it wrong. Ask only about a task that no command holds. */
export function stateOf(record: TaskRecord): State {
  if (record.released) return 'released';
  if (record.step === null) return 'done';
  if (record.busy) return 'failed';
  if (record.landing && hasLanded(record)) return 'partial';
  if (isBlocked(record)) return 'blocked';
  if (record.setback) return record.setback.kind === 'conflict' ? 'conflict' : 'failed';
  return 'ready';
}

/** Why the task has come to a halt, in a line. */
export function whyStopped(record: TaskRecord, state: State): string | null {
  if (state === 'running' || state === 'done' || state === 'released') return null;
  if (state === 'failed' && record.busy) return 'Its command was killed.';
  const [finding, ...more] = state === 'blocked' ? openFindings(record) : [];
  if (finding)
    return firstLine(`${finding.id}${more.length > 0 ? ` and ${more.length} more` : ''}: ${finding.message}`);
  const trouble = (record.error?.kind === 'usage' ? null : record.error) ?? record.setback;
  if (trouble) return firstLine(trouble.message);
  return record.step === 'merge' ? 'It is committed, and waits to be merged.' : null;
}

export function nextCommand(record: TaskRecord, state: State): string | null {
  const { id, step, setback, error, findings, objections } = record;
  if (state === 'running') return `repoyoke logs ${id} --follow`;
  if (step === null) return null;
  if (state === 'released') return `repoyoke remove ${id} --force`;
  const needsPerson = findings.length > 0 || objections.some(({ guard }) => guard === RELEASE);
  if (state === 'blocked' && needsPerson) return `repoyoke status ${id}`;
  if (state === 'conflict' && setback?.reason === 'landing') return `repoyoke sync ${id}`;
  if (setback?.reason === 'no-changes') return `repoyoke resume ${id} --prompt <text>`;
  if (setback?.reason === 'message') return `repoyoke resume ${id} -m <message>`;
  if (error?.reason === 'interrupted') return `repoyoke resume ${id}`;
  if (state !== 'ready' || step === 'prepare' || step === 'check') return `repoyoke resume ${id}`;
  return `repoyoke ${step} ${id}`;
}
