import type { Task, TaskRepo, TreeChange } from '@repoyoke/core';
import { diffTrees, foldRenames, plural, shownPath } from '@repoyoke/core/helpers';
import type { ShownChange } from '@repoyoke/core/helpers';
import { readDiffs } from '../diffs.ts';
import type { FileDiff } from '../diffs.ts';
import type { Evidence, RepoEvidence } from '../record/format.ts';
import { changesIn, comparison, lineTotals } from '../result/outcome.ts';
import { visibleLine } from '../text.ts';
import { labelOf } from '../verify/changes.ts';
import { restoreTree } from '../verify/kept-trees.ts';
import { lineMarkup } from './entries.ts';
import { markup } from './markup.ts';
import type { Markup } from './markup.ts';
import { rowMarkup, rowsOf } from './side-by-side.ts';

interface FileRow {
  change: ShownChange;
  anchor: string;
  blocked: boolean;
}

// The first two are shared among the repos that changed.
const MOST_FILES = 300;
const MOST_CHARACTERS = 3_000_000;
const MOST_ROWS_IN_A_FILE = 1500;
const MOST_ROWS_UNFOLDED = 300;

const MODES: Record<string, string> = { '100755': 'executable', '120000': 'symlink', '160000': 'submodule' };

/** The list of files, and each repo's side-by-side diffs, to which it links. Blocked files come first. */
export async function changesMarkup(task: Task, evidence: Evidence): Promise<{ files: Markup[]; diffs: Markup[] }> {
  const share = 1 / new Set(evidence.changes.map(({ repo }) => repo)).size;
  const blocked = new Set(evidence.findings.map(({ id }) => id));
  const [files, diffs]: [Markup[], Markup[]] = [[], []];
  for (const recorded of evidence.repos) {
    const own = foldRenames(changesIn(evidence, recorded));
    const totals = own.length > 0 ? `${plural(own.length, 'file')}, ${lineTotals(own)}` : 'no change';
    const facts = markup`<small>${recorded.tree ? totals : 'not checked'} · ${lineMarkup(comparison(recorded))}</small>`;
    diffs.push(markup`<h3>${recorded.name} ${facts}</h3>`);
    if (own.length === 0) continue;
    const rows = own
      .map((change, at) => ({ change, anchor: `${recorded.name}-${at}`, blocked: isAmong(blocked, change) }))
      .toSorted((a, b) => Number(b.blocked) - Number(a.blocked));
    const shown = rows.slice(0, Math.ceil(MOST_FILES * share));
    const rest = markup`${rows.length > shown.length && markup`<p>${plural(rows.length - shown.length, 'more file')} not shown.</p>`}`;
    const links = shown.map((row) => markup`<li><a href="#${row.anchor}">${titleOf(row)}</a></li>\n`);
    files.push(markup`<ul>${links}</ul>`, rest);
    diffs.push(...(await repoDiffs(task, recorded, shown, share)), rest);
  }
  return { files, diffs };
}

function isAmong(paths: Set<string>, { path, renamed }: ShownChange): boolean {
  return paths.has(path) || paths.has(renamed?.from ?? path);
}

async function repoDiffs(task: Task, recorded: RepoEvidence, rows: FileRow[], share: number): Promise<Markup[]> {
  const repo = task.repos.find(({ name }) => name === recorded.name);
  const changes = repo && (await checkedChanges(task, repo, recorded));
  if (!changes) return [markup`<p class="caution">Git no longer has the checked tree, so there are no diffs.</p>`];

  // Names that are not UTF-8, or that held a secret, can read the same.
  const byName = new Map<string, TreeChange[]>();
  for (const change of changes) {
    const name = task.redact(labelOf(repo, change));
    byName.set(name, [...(byName.get(name) ?? []), change]);
  }
  const found = rows.flatMap((row) => {
    const change = byName.get(row.change.path)?.shift();
    const origin = row.change.renamed && byName.get(row.change.renamed.from)?.[0];
    return change ? [{ row, change: { ...change, before: (origin ?? change).before } }] : [];
  });
  const diffs = await readDiffs(
    task,
    repo.sourceGit,
    found.map(({ change }) => change),
  );
  const budget = { characters: MOST_CHARACTERS * share };
  const files = diffs.map((diff, at) => fileMarkup(diff, found[at]!.row, budget));
  const lost = rows.length - found.length;
  return lost > 0
    ? [...files, markup`<p class="caution">Git's tree has no change under ${plural(lost, 'recorded name')}.</p>`]
    : files;
}

async function checkedChanges(task: Task, repo: TaskRepo, { base, tree }: RepoEvidence): Promise<TreeChange[] | null> {
  if (!tree) return null;
  await restoreTree(task, repo.sourceGit, tree);
  const { exitCode } = await repo.sourceGit.attempt(['cat-file', '-e', tree]);
  return exitCode === 0 ? diffTrees(repo.sourceGit, base, tree) : null;
}

function fileMarkup(diff: FileDiff, file: FileRow, budget: { characters: number }): Markup {
  const rows = diff.hunks.flatMap(rowsOf);
  const shown: Markup[] = [];
  for (const row of rows.slice(0, MOST_ROWS_IN_A_FILE)) {
    if (budget.characters <= 0) break;
    shown.push(rowMarkup(row));
    budget.characters -= shown.at(-1)!.source.length;
  }

  const [before, after] = [diff.before, diff.after].map((entry) => entry && (MODES[entry.mode] ?? 'file'));
  const mode = before && after && before !== after ? `${before} → ${after}` : MODES[(diff.after ?? diff.before)!.mode];
  const note = diff.note ?? (rows.length > shown.length && `${plural(rows.length - shown.length, 'line')} not shown`);
  const summary = markup`<summary>${titleOf(file)}${mode && markup` <span class="tag">${mode}</span>`}</summary>`;
  const table = shown.length > 0 && markup`<table><col class="number"><col><col class="number"><col>${shown}</table>`;
  const open = (file.blocked || rows.length <= MOST_ROWS_UNFOLDED) && markup` open`;
  return markup`<details id="${file.anchor}"${open}>${summary}${table}${note && markup`<p>${note}</p>`}</details>\n`;
}

function titleOf({ change, blocked }: FileRow): Markup {
  const { status, added, removed } = change;
  return markup`${[
    markup`<span class="tag ${status}">${status}</span> <code>${visibleLine(shownPath(change))}</code>`,
    blocked && markup` <span class="tag blocked">blocked</span>`,
    added !== null && markup` <span class="counts"><ins>+${added}</ins> <del>−${removed ?? 0}</del></span>`,
  ]}`;
}
