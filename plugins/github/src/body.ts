import type { Task, TaskReport } from '@repoyoke/core';
import { printableLine, readIfPresent } from '@repoyoke/core/helpers';

const START = '<!-- repoyoke: replaced on every update, down to the end mark -->';
const END = '<!-- repoyoke: end -->';

/** GitHub takes 65,536 characters in a body, and 256 in a title. */
const LONGEST_SUMMARY = 40_000;
const LONGEST_TITLE = 200;

export function titleOf(task: Task): string {
  const [firstLine] = task
    .portable(task.prompt ?? '')
    .trim()
    .split(/\r?\n/, 1);
  const title = firstLine ? `${task.id}: ${firstLine.replace(/^#+ /, '')}` : task.id;
  return Array.from(printableLine(title.slice(0, LONGEST_TITLE * 2)))
    .slice(0, LONGEST_TITLE)
    .join('');
}

/** The `summary` record is already safe to send: it holds no secret, no local path and no live markup. */
export function summaryOf({ records }: TaskReport): string {
  const summary = (records.summary && readIfPresent(records.summary)) || '';
  // A cut at the end of a line cannot open a code span.
  return summary.length > LONGEST_SUMMARY ? summary.slice(0, summary.lastIndexOf('\n', LONGEST_SUMMARY)) : summary;
}

/** Replaces repoyoke's part of a body, and keeps what people wrote around it. */
export function bodyWith(old: string | null, others: { repo: string; url: string }[], summary: string): string {
  const links = others.map(({ repo, url }) => `- ${repo}: ${url}`).join('\n');
  const parts = [
    START,
    links && `This change spans several repositories. It goes with:\n\n${links}`,
    summary.trim(),
    END,
  ];
  const own = parts.filter(Boolean).join('\n\n');
  if (!old) return own;

  // The last end mark, since the agent's quoted text could hold one too.
  const [start, end] = [old.indexOf(START), old.lastIndexOf(END)];
  return start !== -1 && end > start ? old.slice(0, start) + own + old.slice(end + END.length) : `${old}\n\n${own}`;
}
