import type { Task } from '@repoyoke/core';
import { cutShort, fenced, plural, printable, printableLine, table } from '@repoyoke/core/helpers';
import { mayName } from './hub.ts';
import type { Proposal } from './proposal.ts';
import type { Published } from './publish.ts';

// Whatever a user or an agent wrote is fenced, so that it cannot mention anyone, close an issue or load an image.

const START = '<!-- repoyoke: replaced on every update, down to the end mark -->';
const END = '<!-- repoyoke: end -->';

/** GitHub takes 256 characters in a title and 65,536 in a body, which has five blocks at most. */
const LONGEST_TITLE = 200;
const LONGEST_BLOCK = 8000;
const MOST_ROWS = 60;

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

/** What one pull request says: of its own repo, and where the others are. */
export function describe(published: Published, own: Proposal): string {
  const { report, proposals, issue } = published;
  const links = proposals
    .filter((other) => other !== own && other.pull && mayName(own.repository, other.repository))
    .map(({ repo, pull }) => `- ${repo.name}: ${pull!.html_url}`);
  const isAlone = report.changes.every(({ repo }) => repo === own.repo.name);
  const parts = [
    issue &&
      mayName(own.repository, issue.repository) &&
      `${own === proposals.at(-1) ? 'Closes' : 'Part of'} ${issue.url}`,
    links.length > 0 && `This change spans several repositories. It goes with:\n\n${links.join('\n')}`,
    ...facts(published, own),
    isAlone && finalMessage(published, own),
  ];
  return parts.filter(Boolean).join('\n\n');
}

/** What the agent said last, where it may be shown. */
export function finalMessage(published: Published, own: Proposal): string | undefined {
  const message = published.report.agent_runs.at(-1)?.final_message.trim();
  return message && mayQuote(published, own) ? `The agent says:\n\n${block(published.task, message)}` : undefined;
}

export function listBlock(task: Task, rows: string[][]): string {
  const more = rows.length > MOST_ROWS ? `\nand ${rows.length - MOST_ROWS} more` : '';
  return block(task, table(rows.slice(0, MOST_ROWS).map((row) => row.map(printableLine))) + more);
}

/** Replaces repoyoke's part of a body, and keeps what people wrote around it. */
export function bodyWith(old: string | null, description: string): string {
  const own = [START, description, END].join('\n\n');
  if (!old) return own;

  // The last end mark, since the agent's quoted text could hold one too.
  const [start, end] = [old.indexOf(START), old.lastIndexOf(END)];
  return start !== -1 && end > start ? old.slice(0, start) + own + old.slice(end + END.length) : `${old}\n\n${own}`;
}

function facts(published: Published, own: Proposal): (string | false)[] {
  const { task, report } = published;
  const quotes = mayQuote(published, own);
  const { name, isProject } = own.repo;
  const prefix = own.repo.label('');
  const isOwn = (id: string): boolean =>
    isProject ? !task.repos.some((repo) => id.startsWith(`${repo.name}:`)) : id.startsWith(prefix);
  const changes = report.changes
    .filter(({ repo }) => repo === name)
    .map(({ status, path, added, removed }) => [
      status,
      path.slice(prefix.length),
      added === null ? '' : `+${added} −${removed}`,
    ]);
  const runs = report.validations.filter(({ repo }) => repo === name);
  const validations = runs.map(({ passed, command }) => [passed ? 'passed' : 'failed', command]);
  const accepted = report.decisions
    .filter(({ action, finding }) => action === 'accept' && isOwn(finding))
    .map(({ finding, reason }) => [finding.slice(prefix.length), (quotes && reason) || '']);
  const passed = runs.filter((run) => run.passed).length;
  return [
    `${plural(changes.length, 'file')} changed.\n\n${listBlock(task, changes)}`,
    runs.length === 0 ? 'No validation ran.' : `${passed} of ${plural(runs.length, 'validation')} passed.`,
    runs.length > 0 && quotes && listBlock(task, validations),
    accepted.length > 0 && `A person accepted what the guards found in:\n\n${listBlock(task, accepted)}`,
    report.releases.some(({ consumer }) => consumer === name) &&
      'It needs a release of a library that changes with it.',
    report.confined === false && 'The agent was not confined: it could write outside the task.',
    report.guards.off.length > 0 && quotes && `Switched off:\n\n${block(task, report.guards.off.join(', '))}`,
  ];
}

/** The agent has read the issue and every repo, and the config is the project's. Either may tell of a private one. */
function mayQuote({ task, issue }: Published, { repository }: Proposal): boolean {
  return (
    repository.isPrivate === true || (task.repos.length === 1 && (!issue || mayName(repository, issue.repository)))
  );
}

function block(task: Task, text: string): string {
  return fenced(cutShort(printable(task.portable(text)), LONGEST_BLOCK));
}
