import type { Change, CommandRun, Decision } from '@repoyoke/core';
import { plural } from '@repoyoke/core/helpers';
import prettyMs from 'pretty-ms';
import type { Evidence } from '../record/format.ts';
import { lastLines } from '../text.ts';
import { code, list, withMessage } from './document.ts';
import type { Document, Entry, Line } from './document.ts';
import { changesIn, comparison, lineTotals, outcomeOf, verdictOf } from './outcome.ts';
import type { Reader } from './outcome.ts';
import { finalMessage, provider } from './provider.ts';

/** Shared among the repos that changed. */
const MOST_FILES = 60;
const LONGEST_HAND_OFF = 40_000;

const SECTIONS: Record<string, (evidence: Evidence, reader: Reader) => Entry[]> = {
  Findings: findings,
  Changes: changes,
  Targets: targets,
  Validations: (evidence, reader) => commandRuns(evidence.validations, reader),
  'Set-up': setup,
  Provider: provider,
  Decisions: (evidence) => list(evidence.decisions.toReversed(), decision),
  Guards: guards,
  Warnings: (evidence) => list(evidence.warnings, (warning) => withMessage([], warning, 'caution')),
  'Final message': finalMessage,
  'Hand-off': handOff,
};

export function describe(evidence: Evidence, reader: Reader): Document {
  const [verdict, tone] = verdictOf(evidence, reader);
  const sections = Object.entries(SECTIONS).map(([heading, build]) => ({ heading, entries: build(evidence, reader) }));
  return {
    title: [code(evidence.task), `: ${verdict}`],
    tone,
    outcome: outcomeOf(evidence, reader),
    sections: sections.filter(({ entries }) => entries.length > 0),
  };
}

function findings(evidence: Evidence): Entry[] {
  return list(evidence.findings, ({ id, guard, merged, message }) =>
    withMessage([code(id), ` (${guard}${merged ? ', in the merged tree' : ''}): `], message, 'bad'),
  );
}

function changes(evidence: Evidence): Entry[] {
  const changed = new Set(evidence.changes.map(({ repo }) => repo));
  if (changed.size === 0) return [];
  const change = ({ status, path, added, removed }: Change): Entry => ({
    line: [`${status} `, code(path), added === null ? ' (binary or very large)' : ` (+${added} −${removed})`],
  });
  return evidence.repos.flatMap((repo) => {
    const own = changesIn(evidence, repo);
    const totals = own.length > 0 ? `${plural(own.length, 'file')} (${lineTotals(own)})` : 'no change';
    const heading: Line = [code(repo.name), `: ${repo.tree ? totals : 'not checked'}; `, ...comparison(repo)];
    return [{ line: heading }, ...list(own, change, Math.ceil(MOST_FILES / changed.size))];
  });
}

function targets(evidence: Evidence): Entry[] {
  return list(
    evidence.targets.toSorted((a, b) => Number(a.covered) - Number(b.covered)),
    ({ path, covered }) => ({
      line: [covered ? 'covered ' : 'untouched ', code(path)],
      tone: covered ? 'good' : 'bad',
    }),
  );
}

function commandRuns(runs: CommandRun[], reader: Reader): Entry[] {
  const failedFirst = runs.toSorted((a, b) => Number(a.passed) - Number(b.passed));
  return list(failedFirst, ({ passed, command, repo, exit_code, duration_ms, output, log }) => {
    const facts = [passed || exit_code === null ? [] : `exit ${exit_code}`, prettyMs(duration_ms)].flat().join(', ');
    const line: Line = [passed ? 'passed ' : 'failed ', code(command), ' in ', code(repo), ` (${facts})`];
    if (passed) return { line, tone: 'good' };
    if (reader === 'owner') line.push(', log ', code(log));
    return { line, tone: 'bad', block: output.trim() ? { kind: 'text', text: lastLines(output, 30, 200) } : undefined };
  });
}

function setup(evidence: Evidence, reader: Reader): Entry[] {
  const uncommitted = (path: string): Entry => ({ line: ['changed ', code(path), ', which is not committed'] });
  return [...commandRuns(evidence.setup, reader), ...list(evidence.setup_changes, uncommitted)];
}

function decision({ finding, action, by, at, reason }: Decision): Entry {
  const what: Line = [code(finding), ` was ${action}ed by `, code(by), ' at ', code(at)];
  return reason ? withMessage([...what, ': '], reason) : { line: [...what, ', with no reason given'] };
}

function guards({ guards: { on, off } }: Evidence): Entry[] {
  const row = (label: string, names: string[]): Entry => ({ line: [`${label}: ${names.join(', ') || 'none'}`] });
  return list([row('On', on), row('Plugins switched off', off)], (entry) => entry);
}

function handOff({ task, findings, repos }: Evidence): Entry[] {
  let room = LONGEST_HAND_OFF;
  const shown = findings.filter(({ diff }) => diff && (room -= diff.length) >= 0);
  const entries = repos.flatMap(({ name }): Entry[] => {
    const patches = shown.filter(({ repo }) => repo === name).map(({ diff }) => diff!.replace(/\n$/, ''));
    return patches.length > 0 ? [{ block: { kind: 'diff', text: [`# repo: ${name}`, ...patches].join('\n') } }] : [];
  });
  if (entries.length === 0) return [];
  const settle = (action: string): Line[number] => code(`repoyoke ${action} ${task} <finding>`);
  const rest = findings.filter(({ diff, kind }) => diff || kind === 'file').length - shown.length;
  return [
    { line: ['Blocked until a person runs ', settle('accept'), ' or ', settle('revert'), ' for each.'] },
    ...entries,
    ...(rest > 0 ? [{ line: [`Not shown: ${plural(rest, 'more file')}.`] }] : []),
  ];
}
