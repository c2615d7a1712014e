import type { State, Step } from '@repoyoke/core';
import { foldRenames, plural, showNumber } from '@repoyoke/core/helpers';
import type { ShownChange } from '@repoyoke/core/helpers';
import type { Evidence, RepoEvidence } from '../record/format.ts';
import { clip, shortId } from '../text.ts';
import { code, list, withMessage } from './document.ts';
import type { Entry, Line, Tone } from './document.ts';

/** `owner` reads it on this machine, `others` anywhere, and `commit` is the copy that lands in the project. */
export type Reader = 'owner' | 'others' | 'commit';

type Verdict = [words: string, tone: Tone];

const BY_STATE: Partial<Record<State, Verdict>> = {
  blocked: ['blocked', 'bad'],
  failed: ['failed', 'bad'],
  conflict: ['stopped by a conflict', 'bad'],
  partial: ['partly landed', 'bad'],
  released: ['released', 'plain'],
};

const BY_NEXT_STEP: Partial<Record<Step, Verdict>> = {
  prepare: ['not prepared yet', 'plain'],
  agent: ['ready for the agent', 'plain'],
  check: ['not checked yet', 'caution'],
  commit: ['checked', 'good'],
  merge: ['checked and committed', 'good'],
};

export function verdictOf(evidence: Evidence, reader: Reader): Verdict {
  const underWay = BY_STATE[evidence.state] ?? (evidence.step && BY_NEXT_STEP[evidence.step]);
  if (underWay && reader !== 'commit') return underWay;
  const delivered = evidence.repos.filter((repo) => isDelivered(repo, reader));
  if (delivered.length === 0) return ['removed, with nothing landed', 'plain'];
  return [delivered.every(({ integration }) => integration === 'branch') ? 'ready for review' : 'landed', 'good'];
}

export function outcomeOf(evidence: Evidence, reader: Reader): Entry[] {
  const { prompt, error, next, repos } = evidence;
  const entries: Entry[] = [];
  if (prompt?.trim()) entries.push({ line: ['Task: ', clip(prompt.trim().split('\n', 1)[0]!, 200)] });
  entries.push(
    ...list(evidence.notes ?? [], ({ path, message }) => withMessage([code(path), ': '], message, 'caution')),
  );
  if (error && reader !== 'commit') entries.push(withMessage([], error.message, 'bad'));
  entries.push({ line: [[changeTotals(evidence), ...checkTotals(evidence)].join(' ')] });

  const anyDelivered = repos.some((repo) => isDelivered(repo, reader));
  const involved = repos.filter((repo) => isDelivered(repo, reader) || changesIn(evidence, repo).length > 0);
  if (anyDelivered) entries.push(...list(involved, (repo) => delivery(repo, reader), repos.length));

  entries.push(...cautions(evidence).map((line): Entry => ({ line, tone: 'caution' })));
  if (next && reader === 'owner') entries.push({ line: ['Next: ', code(next)] });
  return entries;
}

export function changesIn({ changes }: Evidence, repo: RepoEvidence): Evidence['changes'] {
  return changes.filter((change) => change.repo === repo.name);
}

export function lineTotals(changes: readonly ShownChange[]): string {
  const sum = (side: 'added' | 'removed'): string =>
    showNumber(changes.reduce((total, change) => total + (change[side] ?? 0), 0));
  return `+${sum('added')} −${sum('removed')}`;
}

/** The committed result cannot name the commit that holds it. */
function isDelivered({ name, landed }: RepoEvidence, reader: Reader): boolean {
  return landed !== null || (reader === 'commit' && name === 'project');
}

function delivery(repo: RepoEvidence, reader: Reader): Entry {
  if (!isDelivered(repo, reader)) return { line: [code(repo.name), ' has not landed'], tone: 'bad' };
  const place: Line =
    repo.integration === 'branch'
      ? [' is kept on ', code(repo.branch)]
      : [repo.integration === 'squash' ? ' was squashed onto ' : ' landed on ', code(repo.integration_branch)];
  const commit: Line = repo.landed ? [' as ', code(repo.landed)] : [' with this file'];
  return { line: [code(repo.name), ...place, ...commit], tone: 'good' };
}

function changeTotals({ changes: all, repos }: Evidence): string {
  const changes = foldRenames(all);
  if (repos.every(({ tree }) => tree === null)) return 'The files have not been checked.';
  if (changes.length === 0) return 'No file changed.';
  const where = repos.length > 1 ? ` in ${plural(new Set(changes.map(({ repo }) => repo)).size, 'repo')}` : '';
  return `${plural(changes.length, 'file')} changed${where} (${lineTotals(changes)}).`;
}

function checkTotals({ findings, validations, decisions, repos, step }: Evidence): string[] {
  const totals: string[] = [];
  const accepted = decisions.filter(({ action }) => action === 'accept').length;
  const passed = validations.filter((run) => run.passed).length;
  if (findings.length > 0) totals.push(`${plural(findings.length, 'open finding')}.`);
  if (accepted > 0) totals.push(`${plural(accepted, 'finding')} accepted.`);
  // The files may have changed since.
  const when = step === 'agent' || step === 'check' ? ' when last run' : '';
  if (validations.length > 0) totals.push(`${passed} of ${plural(validations.length, 'validation')} passed${when}.`);
  else if (repos.some(({ tree }) => tree !== null)) totals.push('No validation ran.');
  return totals;
}

function cautions({ guards, confined, validations, releases = [] }: Evidence): Line[] {
  const lines: Line[] = releases.map(({ consumer, library, package: name }) => [
    code(consumer),
    ' needs a release of ',
    code(name),
    ' by ',
    code(library),
    '.',
  ]);
  const doubtful = validations.filter(({ passed, earlier_failures }) => passed && earlier_failures);
  const accepted = validations.filter(({ excused }) => excused === 'accepted');
  if (doubtful.length > 0)
    lines.push([`${plural(doubtful.length, 'validation')} passed only after failing on the same files.`]);
  if (accepted.length > 0) lines.push([`${plural(accepted.length, 'failed validation')} accepted.`]);
  if (confined === false) lines.push(['The agent was not confined: it could write outside the task.']);
  if (guards.off.length > 0) lines.push(['Switched off: ', code(guards.off.join(', '))]);
  return lines;
}

export function comparison({ base, tree }: RepoEvidence): Line {
  return ['base ', code(shortId(base)), ...(tree ? [', checked tree ', code(shortId(tree))] : [])];
}
