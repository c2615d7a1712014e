import { printable } from '@repoyoke/core/helpers';
import { unlessHidden } from '../gh.ts';
import type { Repository } from '../hub.ts';
import type { Check, PullState, WorkflowRun } from './pull-state.ts';

/** A commit's checks. Those that `stalled` were cancelled or wait for a person, so no change to the code mends them. */
export type Checks = Record<'passed' | 'failed' | 'running' | 'stalled', Check[]>;

const OUTCOMES: Record<string, keyof Checks> = {
  SUCCESS: 'passed',
  NEUTRAL: 'passed',
  SKIPPED: 'passed',
  FAILURE: 'failed',
  ERROR: 'failed',
  TIMED_OUT: 'failed',
  STARTUP_FAILURE: 'failed',
  PENDING: 'running',
  EXPECTED: 'running',
};

const LOG_LINES = 200;
const LONGEST_LOG_LINE = 400;

export function sortChecks({ checks, suites }: Pick<PullState, 'checks' | 'suites'>): Checks {
  const runOf = (run: WorkflowRun | null | undefined): string => `${run?.workflow.name} ${run?.event}`;
  // A workflow that ran again leaves the jobs of its earlier, often cancelled, run on the commit.
  const isSuperseded = ({ name, databaseId = 0, checkSuite }: Check): boolean =>
    checks.some(
      (other) =>
        other.name === name &&
        (other.databaseId ?? 0) > databaseId &&
        checkSuite?.workflowRun &&
        other.checkSuite?.id !== checkSuite.id &&
        runOf(other.checkSuite?.workflowRun) === runOf(checkSuite.workflowRun),
    );
  // A job is listed only once those that it needs have ended, and a workflow that could not start has none. Other
  // apps' suites say nothing: one stays queued for every installed app that has no check to run.
  const workflows = suites.flatMap(({ id, conclusion, workflowRun: run }): Check[] => {
    const hasJobs = checks.some(({ checkSuite }) => runOf(checkSuite?.workflowRun) === runOf(run));
    return run && !(conclusion && hasJobs)
      ? [{ id, name: run.workflow.name, conclusion, summary: null, url: null }]
      : [];
  });

  const sorted: Checks = { passed: [], failed: [], running: [], stalled: [] };
  for (const check of [...checks.filter((each) => !isSuperseded(each)), ...workflows])
    sorted[OUTCOMES[check.conclusion ?? check.state ?? 'PENDING'] ?? 'stalled'].push(check);
  return sorted;
}

/** What a failed check says of itself and, for a job of GitHub Actions, its log. */
export async function outputOfCheck({ gh, path }: Repository, check: Check): Promise<string> {
  const isJob = Boolean(check.checkSuite?.workflowRun);
  const log = isJob ? await unlessHidden(gh.text(`${path}/actions/jobs/${check.databaseId}/logs`)) : undefined;
  return [check.name, check.url, check.title, check.summary, log && endOfLog(log)].filter(Boolean).join('\n');
}

/** Up to the last error: what follows it is the runner's own clean-up. */
function endOfLog(log: string): string {
  const lines = log.split('\n');
  const end = lines.findLastIndex((line) => line.includes('##[error]')) + 1 || lines.length;
  return lines
    .slice(Math.max(0, end - LOG_LINES), end)
    .map((line) => printable(line.replace(/^\S+T\S+Z /, '').trimEnd()).slice(0, LONGEST_LOG_LINE))
    .join('\n');
}
