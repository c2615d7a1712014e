import prettyMs from 'pretty-ms';
import type { CommandOutput } from '../contract/command.ts';
import type { BatchReport } from '../contract/project.ts';
import type { TaskReport } from '../contract/report.ts';
import { RepoyokeError } from '../errors.ts';
import { table } from '../support/table.ts';
import { listSome, plural, printableLine } from '../support/text.ts';
import { changeSummary, heading, usageSummary } from './render.ts';
import { nextLine, out, paintState, paragraphs } from './style.ts';

/** Throws unless every task was delivered. */
export function batchOutput(report: BatchReport, again: string): CommandOutput {
  const { tasks, skipped } = report;
  const rows = tasks.map((task) => [
    task.task,
    paintState(out, task.state),
    changeSummary(task.changes),
    agentTime(task),
    usageSummary(task.agent_runs),
    task.next ?? '',
  ]);
  const stopped = tasks.filter(({ state, step, error }) => error || (state !== 'done' && step !== 'remove'));
  const usage = usageSummary(tasks.flatMap((task) => task.agent_runs));
  const text = paragraphs(
    rows.length > 0 && table([heading('TASK', 'STATE', 'CHANGES', 'TIME', 'USAGE', 'NEXT'), ...rows]),
    table(stopped.map(({ task, error }) => [task, printableLine(error?.message.split('\n')[0] ?? '')])),
    skippedList(report),
    `${tasks.length - stopped.length} of ${plural(tasks.length + skipped.length, 'task')} delivered${usage && `; ${usage}`}.`,
  );
  if (stopped.length + skipped.length === 0) return { data: report, text };
  const message = `Not delivered: ${listSome(
    [...stopped, ...skipped].map(({ task }) => task),
    10,
  )}.`;
  throw new RepoyokeError(stopped[0]?.error?.kind ?? 'refused', message, {
    hints: [...(stopped[0]?.error?.hints ?? []), again],
    output: { data: report, text },
  });
}

/** A provider that failed is one of the results. It throws only when there is nothing to choose from. */
export function trialOutput(report: BatchReport): CommandOutput {
  const { tasks } = report;
  const row = (title: string, cell: (task: TaskReport) => string): string[] => [
    out.dim(title),
    ...tasks.map((task) => cell(task) || '-'),
  ];
  const comparison = table([
    row('task', ({ task }) => out.bold(task)),
    row('state', ({ state, error }) => paintState(out, state) + (error?.reason ? ` (${error.reason})` : '')),
    row('findings', ({ findings }) =>
      listSome(
        findings.map(({ id }) => printableLine(id)),
        2,
      ),
    ),
    row('validations', ({ validations: runs }) =>
      runs.length > 0 ? `${runs.filter(({ passed }) => passed).length} of ${runs.length} passed` : '',
    ),
    row('changes', ({ changes }) => changeSummary(changes)),
    row('time', agentTime),
    row('usage', (task) => usageSummary(task.agent_runs)),
  ]);
  const winner = tasks.find(({ state, error }) => state === 'ready' && !error);
  const discard = tasks.filter((task) => task !== winner).map(({ task }) => `repoyoke remove ${task} --force`);
  const text = paragraphs(
    tasks.length > 0 && comparison,
    skippedList(report),
    winner && 'Nothing has landed. Merge the one you prefer and discard the rest, for example:',
  );
  if (winner) {
    const steps = [`repoyoke diff ${winner.task}`, `repoyoke merge ${winner.task}`, ...discard];
    return { data: report, text: text + paragraphs(steps.map(nextLine).join('\n')) };
  }
  throw new RepoyokeError(tasks[0]?.error?.kind ?? 'refused', 'No provider produced a change that is ready to land.', {
    hints: tasks.length > 0 ? [`repoyoke status ${tasks[0]!.task}`, ...discard] : ['repoyoke status'],
    output: { data: report, text },
  });
}

function agentTime({ agent_runs: runs }: TaskReport): string {
  return prettyMs(runs.reduce((total, run) => total + run.duration_ms, 0));
}

function skippedList({ skipped }: BatchReport): string | false {
  return (
    skipped.length > 0 &&
    `${out.bold('Not started')}\n${table(
      skipped.map(({ task, reason }) => [task, printableLine(reason)]),
      '  ',
    )}`
  );
}
