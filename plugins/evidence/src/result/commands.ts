import type { ValidationRun } from '@repoyoke/core';
import { plural } from '@repoyoke/core/helpers';
import prettyMs from 'pretty-ms';
import type { Evidence } from '../record/format.ts';
import { lastLines } from '../text.ts';
import { code, list } from './document.ts';
import type { Entry, Line } from './document.ts';
import type { Reader } from './outcome.ts';

const EXCUSES: Record<NonNullable<ValidationRun['excused']>, string> = {
  accepted: 'accepted by a person',
  release: 'passes once linked',
  base: 'so it does not count',
};

export function validations(evidence: Evidence, reader: Reader): Entry[] {
  const { validated_with: others = [] } = evidence;
  const together: Entry[] = others.length > 0 ? [{ line: ['Validated together with ', code(others.join(', '))] }] : [];
  return [...together, ...commandRuns(evidence.validations, reader)];
}

export function setup(evidence: Evidence, reader: Reader): Entry[] {
  const uncommitted = (path: string): Entry => ({ line: ['changed ', code(path), ', which is not committed'] });
  return [...commandRuns(evidence.setup, reader), ...list(evidence.setup_changes, uncommitted)];
}

function commandRuns(runs: ValidationRun[], reader: Reader): Entry[] {
  const failedFirst = runs.toSorted((a, b) => Number(a.passed) - Number(b.passed));
  return list(failedFirst, (run) => {
    const { passed, command, repo, output, log } = run;
    const line: Line = [passed ? 'passed ' : 'failed ', code(command), ' in ', code(repo), ` (${factsOf(run)})`];
    if (passed) return { line, tone: run.earlier_failures ? 'caution' : 'good' };
    if (reader === 'owner') line.push(', log ', code(log));
    const block: Entry['block'] = output.trim() ? { kind: 'text', text: lastLines(output, 30, 200) } : undefined;
    return { line, tone: run.excused ? 'caution' : 'bad', block };
  });
}

function factsOf(run: ValidationRun): string {
  const facts = [
    !run.passed && run.exit_code !== null && `exit ${run.exit_code}`,
    prettyMs(run.duration_ms),
    run.linked && "with the task's libraries linked in",
    run.earlier_failures && `after ${plural(run.earlier_failures, 'failure')} on the same files`,
    run.fails_on_base && 'fails on the base too',
    run.excused && EXCUSES[run.excused],
  ];
  return facts.filter(Boolean).join(', ');
}
