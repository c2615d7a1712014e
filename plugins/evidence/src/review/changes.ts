import type { Task, TaskRepo, TreeChange } from '@repoyoke/core';
import { diffTrees, plural } from '@repoyoke/core/helpers';
import { readDiffs } from '../diffs.ts';
import type { FileDiff } from '../diffs.ts';
import type { Evidence, RepoEvidence } from '../record/format.ts';
import { changesIn, comparison, lineTotals } from '../result/outcome.ts';
import { visibleLine } from '../text.ts';
import { labelOf, statusOf, withoutRecords } from '../verify/changes.ts';
import { restoreTree } from '../verify/kept-trees.ts';
import { lineMarkup } from './entries.ts';
import { markup } from './markup.ts';
import type { Markup } from './markup.ts';
import { rowMarkup, rowsOf } from './side-by-side.ts';

// The first two are shared among the repos that changed.
const MOST_FILES = 300;
const MOST_CHARACTERS = 3_000_000;
const MOST_ROWS_IN_A_FILE = 1500;
const MOST_ROWS_UNFOLDED = 300;

const MODES: Record<string, string> = { '100755': 'executable', '120000': 'symlink', '160000': 'submodule' };

/** Each repo's side-by-side diffs, blocked files first. */
export async function changesMarkup(task: Task, evidence: Evidence): Promise<Markup[]> {
  const share = 1 / new Set(evidence.changes.map(({ repo }) => repo)).size;
  const parts: Markup[] = [];
  for (const recorded of evidence.repos) {
    const own = changesIn(evidence, recorded);
    const totals = own.length > 0 ? `${plural(own.length, 'file')}, ${lineTotals(own)}` : 'no change';
    const facts = markup`<small>${recorded.tree ? totals : 'not checked'} · ${lineMarkup(comparison(recorded))}</small>`;
    parts.push(markup`<h3>${recorded.name} ${facts}</h3>`);
    if (own.length > 0) parts.push(...(await repoDiffs(task, evidence, recorded, share)));
  }
  return parts;
}

async function repoDiffs(task: Task, evidence: Evidence, recorded: RepoEvidence, share: number): Promise<Markup[]> {
  const repo = task.repos.find(({ name }) => name === recorded.name);
  const changes = repo && (await checkedChanges(task, repo, recorded));
  if (!changes) return [markup`<p class="caution">Git no longer has the checked tree, so there are no diffs.</p>`];

  const blocked = new Set(evidence.findings.map(({ id }) => id));
  const nameOf = (change: TreeChange): string => task.redact(labelOf(repo, change));
  const isBlocked = (change: TreeChange): boolean => blocked.has(nameOf(change));
  const work = withoutRecords(changes, repo, evidence);
  const ordered = [...work.filter(isBlocked), ...work.filter((change) => !isBlocked(change))];
  const diffs = await readDiffs(task, repo.sourceGit, ordered.slice(0, Math.ceil(MOST_FILES * share)));

  const budget = { characters: MOST_CHARACTERS * share };
  const files = diffs.map((diff) => fileMarkup(diff, nameOf(diff), isBlocked(diff), budget));
  const rest = work.length - diffs.length;
  return rest > 0 ? [...files, markup`<p>${plural(rest, 'more file')} not shown.</p>`] : files;
}

async function checkedChanges(task: Task, repo: TaskRepo, { base, tree }: RepoEvidence): Promise<TreeChange[] | null> {
  if (!tree) return null;
  await restoreTree(task, repo.sourceGit, tree);
  const { exitCode } = await repo.sourceGit.attempt(['cat-file', '-e', tree]);
  return exitCode === 0 ? diffTrees(repo.sourceGit, base, tree) : null;
}

function fileMarkup(diff: FileDiff, name: string, blocked: boolean, budget: { characters: number }): Markup {
  const rows = diff.hunks.flatMap(rowsOf);
  const shown: Markup[] = [];
  for (const row of rows.slice(0, MOST_ROWS_IN_A_FILE)) {
    if (budget.characters <= 0) break;
    shown.push(rowMarkup(row));
    budget.characters -= shown.at(-1)!.source.length;
  }

  const status = statusOf(diff);
  const [before, after] = [diff.before, diff.after].map((entry) => entry && (MODES[entry.mode] ?? 'file'));
  const mode = before && after && before !== after ? `${before} → ${after}` : MODES[(diff.after ?? diff.before)!.mode];
  const count = (sign: string): number => diff.hunks.flatMap(({ lines }) => lines.filter(([c]) => c === sign)).length;
  const note = diff.note ?? (rows.length > shown.length && `${plural(rows.length - shown.length, 'line')} not shown`);
  const summary = [
    markup`<span class="tag ${status}">${status}</span> <code>${visibleLine(name)}</code>`,
    mode && markup` <span class="tag">${mode}</span>`,
    blocked && markup` <span class="tag blocked">blocked</span>`,
    rows.length > 0 && markup` <span class="counts"><ins>+${count('+')}</ins> <del>−${count('-')}</del></span>`,
  ];
  const table = shown.length > 0 && markup`<table><col class="number"><col><col class="number"><col>${shown}</table>`;
  const open = (blocked || rows.length <= MOST_ROWS_UNFOLDED) && markup` open`;
  return markup`<details${open}><summary>${summary}</summary>${table}${note && markup`<p>${note}</p>`}</details>\n`;
}
