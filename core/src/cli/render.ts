import prettyMs from 'pretty-ms';
import type { AgentRun, Usage } from '../contract/agent.ts';
import type { LandingPlan } from '../contract/project.ts';
import type { Change, RepoReport, TaskReport } from '../contract/report.ts';
import { shortId } from '../git/refs.ts';
import { lstatIfPresent } from '../support/files.ts';
import { foldRenames, shownPath, type ShownChange } from '../support/renames.ts';
import { table } from '../support/table.ts';
import { cutShort, plural, printable, printableLine, showCommand } from '../support/text.ts';
import { RELEASE } from '../task/lifecycle.ts';
import { hintLine, nextLine, out, paintState, paragraphs, suggestion } from './style.ts';

const MOST_ROWS = 30;
const LONGEST_TITLE = 50;

/** What a command on one task ends with. After a failure, the error that follows it has the next step. */
export function renderOutcome(report: TaskReport, { failed = false } = {}): string {
  const { result } = report.records;
  const ending = [
    result && (failed || report.step === null) && `${out.dim('result:')} ${result}`,
    !failed && nextLine(report.next ?? wayOut(report)),
  ];
  return paragraphs(
    `${headline(report)}\n${repoTable(report)}`.trimEnd(),
    findingList(report),
    noteList(report),
    ending.filter(Boolean).join('\n'),
  );
}

export function renderDetails(report: TaskReport): string {
  const { error, guards, findings } = report;
  // The findings have a section of their own.
  const trouble = error && error.kind !== 'blocked' ? error.message : findings.length === 0 && report.why;
  return paragraphs(
    [headline(report), printableLine(report.title ?? ''), repoTable(report)].filter(Boolean).join('\n'),
    findingList(report),
    noteList(report),
    section(
      'Changes',
      foldRenames(report.changes).map((change) => [
        change.status,
        printableLine(shownPath(change)),
        lineCounts([change]),
      ]),
    ),
    section(
      'Targets',
      report.targets.map(({ path, covered }) => [covered ? 'covered' : out.yellow('untouched'), printableLine(path)]),
    ),
    section(
      'Validations',
      report.validations.map((run) => [
        run.passed ? out.green('passed') : out.red('failed'),
        run.repo,
        printableLine(`${run.command}${run.linked ? ' (linked)' : ''}`),
        prettyMs(run.duration_ms),
      ]),
    ),
    section(
      'Agent',
      report.agent_runs.map((run) => agentRow(run, report)),
    ),
    section(
      'Decisions',
      report.decisions.map(({ action, finding, by, reason }) => [action, finding, by, reason ?? ''].map(printableLine)),
    ),
    section(
      'Warnings',
      report.warnings.map((warning) => [printableLine(warning)]),
    ),
    section('Records', Object.entries(report.records)),
    guards.off.length > 0 && `Switched off: ${guards.off.join(', ')}`,
    trouble && `${out.bold(error ? 'Last error' : 'Why it stopped')}\n${printable(trouble).replaceAll(/^/gm, '  ')}`,
    waysOn(report)
      .map((hint) => hintLine(out, suggestion(hint)))
      .join('\n'),
  );
}

function waysOn({ task, state, findings, error, next }: TaskReport): string[] {
  if (state !== 'blocked') return next ? [next] : [];
  // A release cannot be reverted, and has steps of its own.
  if (error?.reason === RELEASE) return error.hints;
  const settle = findings.length > 0 ? [`repoyoke accept ${task} <finding>`, `repoyoke revert ${task} <finding>`] : [];
  return [...settle, `repoyoke resume ${task}`];
}

export function renderList(reports: TaskReport[], { changes }: { changes: boolean }): string {
  if (reports.length === 0) return paragraphs('No tasks.', nextLine('repoyoke run <task> --prompt <text>'));
  const perRepo = (report: TaskReport): string =>
    report.repos.map(({ name }) => `${name} ${report.changes.filter(({ repo }) => repo === name).length}`).join(', ');
  const rows = reports.map((report) => [
    report.task,
    paintState(out, report.state),
    report.provider ?? '-',
    prettyMs(Math.max(1000, Date.now() - Date.parse(report.created_at)), { compact: true }),
    ...(changes ? [perRepo(report)] : []),
    cutShort(printableLine(report.title ?? '-'), LONGEST_TITLE),
    report.next ?? '',
  ]);
  return paragraphs(
    table([
      heading('TASK', 'STATE', 'PROVIDER', 'AGE', ...(changes ? ['CHANGED FILES'] : []), 'TITLE', 'NEXT'),
      ...rows,
    ]),
    table(reports.flatMap(({ task, why }) => (why ? [[out.dim(task), printableLine(why)]] : []))),
  );
}

export function renderPlan(task: string, plan: LandingPlan[]): string {
  const rows = plan.map(({ repo, action, integration_branch: branch, files }) =>
    action === 'nothing'
      ? [repo, out.dim('nothing')]
      : [repo, action, action === 'keep-branch' ? '' : printableLine(branch), plural(files, 'file')],
  );
  return paragraphs(
    `${out.bold(task)} would land like this. Nothing was changed.\n${table(rows, '  ')}`,
    nextLine(`repoyoke merge ${task}`),
  );
}

export function renderStat(changes: Change[]): string {
  const rows = foldRenames(changes).map((change) => [
    printableLine(shownPath(change)),
    change.status,
    lineCounts([change]),
  ]);
  return paragraphs(table(rows), changeSummary(changes));
}

export function heading(...names: string[]): string[] {
  return names.map((name) => out.dim(name));
}

export function changeSummary(all: Change[]): string {
  const changes = foldRenames(all);
  return changes.length === 0 ? out.dim('no changes') : `${plural(changes.length, 'file')} ${lineCounts(changes)}`;
}

export function usageSummary(runs: AgentRun[]): string {
  const total = (key: keyof Usage): number => runs.reduce((sum, { usage }) => sum + (usage[key] ?? 0), 0);
  const tokens = total('input_tokens') + total('output_tokens');
  const parts = [tokens && plural(tokens, 'token'), total('cost_usd') && `$${total('cost_usd').toFixed(2)}`];
  return [...parts, total('premium_requests') && plural(total('premium_requests'), 'premium request')]
    .filter(Boolean)
    .join(', ');
}

/** The shell that ran the command may be standing in a worktree that is now gone. */
function wayOut({ repos: [project] }: TaskReport): string | null {
  const isStranded = lstatIfPresent(process.env.PWD ?? '.') === undefined;
  return isStranded && project ? showCommand(['cd', project.source]) : null;
}

function headline({ task, state, step }: TaskReport): string {
  return `${out.bold(task)} ${paintState(out, state)}${step && state !== 'released' ? out.dim(`, at ${step}`) : ''}`;
}

function repoTable(report: TaskReport): string {
  const changesOf = (name: string): Change[] => report.changes.filter(({ repo }) => repo === name);
  return table(
    report.repos.map((repo) => [repo.name, changeSummary(changesOf(repo.name)), whereabouts(report, repo)]),
    '  ',
  );
}

function whereabouts(
  { step }: TaskReport,
  { landed, integration, branch, integration_branch: target, path }: RepoReport,
): string {
  if (!landed) return step === null ? '' : out.dim(printableLine(path));
  return `${integration === 'branch' ? `kept on ${branch}` : `landed on ${printableLine(target)}`} ${out.dim(shortId(landed))}`;
}

function findingList({ findings }: TaskReport): string | undefined {
  return section(
    'Findings',
    findings.map(({ id, message }) => [out.yellow(printableLine(id)), printableLine(message)]),
  );
}

function noteList({ notes }: TaskReport): string | undefined {
  return section(
    'Look at',
    notes.map(({ path, message }) => [out.yellow(printableLine(path)), printableLine(message)]),
  );
}

function agentRow(run: AgentRun, { state }: TaskReport): string[] {
  const outcome = state === 'running' && run.exit_code === null ? paintState(out, state) : 'finished';
  const name = printableLine([run.provider, run.version, run.model].filter(Boolean).join(' '));
  return [
    name,
    run.failure ? out.red(run.failure.kind) : outcome,
    run.confined ? 'confined' : 'not confined',
    prettyMs(run.duration_ms),
    usageSummary([run]),
  ];
}

function section(title: string, rows: string[][]): string | undefined {
  if (rows.length === 0) return undefined;
  const more = rows.length > MOST_ROWS ? out.dim(`\n  and ${rows.length - MOST_ROWS} more; --json lists all`) : '';
  return `${out.bold(title)}\n${table(rows.slice(0, MOST_ROWS), '  ')}${more}`;
}

function lineCounts(changes: ShownChange[]): string {
  if (changes.every(({ added }) => added === null)) return out.dim('binary');
  const sum = (key: 'added' | 'removed'): number => changes.reduce((total, change) => total + (change[key] ?? 0), 0);
  return `${out.green(`+${sum('added')}`)} ${out.red(`-${sum('removed')}`)}`;
}
