import type { Decision } from '@repoyoke/core';
import { foldRenames, plural, shownPath } from '@repoyoke/core/helpers';
import type { ShownChange } from '@repoyoke/core/helpers';
import type { Evidence } from '../record/format.ts';
import { setup, validations } from './commands.ts';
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
  Validations: validations,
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
  const change = (shown: ShownChange): Entry => {
    const size = shown.added === null ? 'binary or very large' : lineTotals([shown]);
    return { line: [`${shown.status} `, code(shownPath(shown)), ` (${size})`] };
  };
  return evidence.repos.flatMap((repo) => {
    const own = foldRenames(changesIn(evidence, repo));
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

function decision({ finding, action, by, at, reason }: Decision): Entry {
  const what: Line = [code(finding), ` was ${action}ed by `, code(by), ' at ', code(at)];
  return reason ? withMessage([...what, ': '], reason) : { line: [...what, ', with no reason given'] };
}

function guards({ guards: { on, off }, allowed }: Evidence): Entry[] {
  const row = (label: string, names: string[]): Entry => ({ line: [`${label}: ${names.join(', ') || 'none'}`] });
  const exempt = [...(allowed?.dependencies ? ['dependencies from a registry'] : []), ...(allowed?.paths ?? [])];
  const rows = [row('On', on), row('Plugins switched off', off)];
  return list(exempt.length > 0 ? [...rows, row('Allowed for this task', exempt)] : rows, (entry) => entry);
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
