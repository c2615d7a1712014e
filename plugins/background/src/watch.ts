import { setTimeout as sleep } from 'node:timers/promises';
import { RepoyokeError, type CommandInput, type PluginContext, type TaskReport } from '@repoyoke/core';
import { firstLine, out, paintState, printableLine, table } from '@repoyoke/core/helpers';
import truncate from 'cli-truncate';
import { createLogUpdate } from 'log-update';
import prettyMs from 'pretty-ms';
import { readActivity } from './activity.ts';

const FRAME_MS = 500;
const HEADING = ['TASK', 'STATE', 'STEP', 'TIME', 'COST', 'LATEST'];
/** In the order in which they are shown. */
const GROUPS = ['waiting for you', 'running', 'idle', 'finished'] as const;

/** Draws until Ctrl-C, from stored records and events alone. A pipe gets a new table whenever more than a time changes. */
export async function watch({ project, args, options, json }: CommandInput, context: PluginContext): Promise<never> {
  if (json || options.changes) {
    throw new RepoyokeError('usage', `--watch does not go with ${json ? '--json' : '--changes'}.`, {
      hints: ['repoyoke status --watch'],
    });
  }
  const { stdout } = process;
  const only = args[0] as string | undefined;
  const began = new Date().toISOString();
  // A hidden cursor would stay hidden after Ctrl-Z.
  const redraw =
    stdout.isTTY && context.env.TERM !== 'dumb' ? createLogUpdate(stdout, { showCursor: true }) : undefined;
  // Nothing else ends it once its reader has gone.
  stdout.on('error', () => process.exit(0));

  for (let shown = ''; ; await sleep(FRAME_MS)) {
    const all = only ? [await project.status(only)] : await project.list({ all: true });
    const reports = all.filter(
      ({ step, state, updated_at: at }) => only || options.all || step || state === 'running' || at > began,
    );
    const groups = GROUPS.map((group) => reports.filter((report) => groupOf(report) === group));
    const counts = groups.flatMap(({ length }, at) => (length > 0 ? `${length} ${GROUPS[at]}` : []));
    const summary = counts.join(', ') || 'No tasks.';
    // What scrolls off the top of the screen cannot be erased again.
    const room = redraw ? Math.max(1, (stdout.rows || 24) - 4) : Infinity;
    const rows = groups
      .flat()
      .slice(0, room)
      .map((report) => rowOf(report, context));
    const more = reports.length > room ? `; ${reports.length - room} not shown` : '';
    const lines = [...table([HEADING.map(out.dim), ...rows]).split('\n'), out.dim(summary + more)];

    const facts = JSON.stringify(rows.map((row) => row.toSpliced(HEADING.indexOf('TIME'), 1)));
    if (redraw) redraw(lines.map((line) => truncate(line, stdout.columns || 80)).join('\n'));
    else if (facts !== shown) stdout.write(`${lines.join('\n')}\n\n`);
    shown = facts;
  }
}

function groupOf({ state, why, agent_runs: runs }: TaskReport): (typeof GROUPS)[number] {
  if (state === 'running') return 'running';
  if (state === 'done' || state === 'released') return 'finished';
  return why || runs.length > 0 ? 'waiting for you' : 'idle';
}

/** The time is that of the running command, or else that of the task's agent runs. */
function rowOf(report: TaskReport, context: PluginContext): string[] {
  const { task, state, step, why, title, agent_runs: runs } = report;
  const activity = state === 'running' ? readActivity(context, task) : undefined;
  const ms = activity ? Date.now() - activity.since : runs.reduce((total, run) => total + run.duration_ms, 0);
  const cost = runs.reduce((total, { usage }) => total + (usage.cost_usd ?? 0), 0);
  const tokens = runs.reduce((total, { usage }) => total + (usage.input_tokens ?? 0) + (usage.output_tokens ?? 0), 0);
  return [
    task,
    paintState(out, state),
    activity?.steps.at(-1) ?? step ?? '-',
    ms > 0 ? prettyMs(Math.max(1000, ms), { secondsDecimalDigits: 0, unitCount: 2 }) : '-',
    cost > 0 ? `$${cost.toFixed(2)}` : tokens > 0 ? `${Math.ceil(tokens / 1000)}k tokens` : '-',
    printableLine(firstLine(activity?.line || why || title || '')),
  ];
}
