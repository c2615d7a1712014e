import type { Decision } from '../../contract/report.ts';
import type { Finding } from '../../contract/task.ts';
import { RepoyokeError } from '../../errors.ts';
import { diskPath, displayPath, parentsOf } from '../../git/paths.ts';
import { settingOf } from '../../git/settings.ts';
import { lstatIfPresent } from '../../support/files.ts';
import { didYouMean, listSome, showCommand } from '../../support/text.ts';
import { openFindings } from '../../task/lifecycle.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { Rescue } from '../../task/rescue.ts';
import { spelledAsChange } from '../../task/targets.ts';
import { putBack } from '../../worktree/put-back.ts';
import { labelOf, type Worktree } from '../../worktree/worktree.ts';
import { absentGuards, runGuards } from './guards.ts';

/** Accepts the findings as they were last reported: if the content has changed since, they open again. */
export async function accept(task: OpenTask, ids: string[], reason: string | undefined): Promise<void> {
  const findings = withCompanions(task, chooseFindings(task, ids)).filter((finding) => isOpen(task, finding));
  for (const finding of findings) await decide(task, finding, 'accept', reason);
  await recheck(task, findings);
}

export async function revert(task: OpenTask, ids: string[], reason: string | undefined): Promise<void> {
  const findings = withCompanions(task, chooseFindings(task, ids));
  const rescue = new Rescue(task);
  const repoOf = (finding: Finding): Worktree => task.repos.find(({ name }) => name === finding.repo)!;
  // All are saved before any is undone, since two findings can be about one file.
  for (const finding of findings) saveFile(task, repoOf(finding), finding, rescue);
  const left: string[] = [];
  for (const finding of findings) {
    const problem = await revertOne(task, repoOf(finding), finding, rescue);
    if (problem) left.push(`${finding.id}: ${problem}`);
    else await decide(task, finding, 'revert', reason);
    task.forget();
  }
  await recheck(task, findings);
  if (left.length === 0) return;
  throw new RepoyokeError('blocked', `Not reverted:\n${left.join('\n')}`, {
    hints: [`repoyoke check ${task.id}`, showCommand(['repoyoke', 'accept', task.id, findings[0]!.id])],
  });
}

function saveFile(task: OpenTask, repo: Worktree, { id, rawPath, merged }: Finding, rescue: Rescue): void {
  if (rawPath === undefined || merged) return;
  // A file or link that stands where a folder on the way should be is replaced too.
  const onDisk =
    parentsOf(rawPath).find((parent) => lstatIfPresent(diskPath(repo.path, parent))?.isDirectory() === false) ??
    rawPath;
  if (rescue.copy(repo, onDisk)) task.warn(`${id} as it was is kept under ${rescue.placeFor('files', repo.name)}.`);
}

/** Returns why it could not, if so. */
async function revertOne(
  task: OpenTask,
  repo: Worktree,
  finding: Finding,
  rescue: Rescue,
): Promise<string | undefined> {
  if (task.record.objections.includes(finding)) return 'it is about no change, so it has nothing to undo.';
  if (finding.merged) return `it shows only once merged. Run repoyoke sync ${task.id} first.`;
  const { rawPath } = finding;
  const outcome = await task.hooks.revertFinding.promise({
    task: task.view,
    repo: repo.view,
    finding,
    setAside: (path) => rescue.setAside(repo, path),
    keepCommit: (id) => rescue.pin(repo, [id]),
  });
  if (outcome?.reverted && outcome.message) task.warn(`${finding.id}: ${outcome.message}`);
  if (outcome) return outcome.reverted ? undefined : outcome.message;
  if (rawPath === undefined) return `${finding.guard} has no way to undo it.`;
  await putBack(repo, repo.base, new Set([rawPath]));
  return undefined;
}

function chooseFindings({ id: task, record }: OpenTask, ids: string[]): Finding[] {
  const open = [...new Set(openFindings(record).map(({ id }) => id))];
  return [...new Set(ids.map(spelledAsChange))].flatMap((id) => {
    const findings = openFindings(record).filter((finding) => finding.id === id);
    if (findings.length === 0) {
      throw new RepoyokeError('usage', `${task} has no open finding ${id}.${didYouMean(id, open)}`, {
        hints: [...(open.length > 0 ? [`Open: ${listSome(open, 10)}.`] : []), `repoyoke check ${task}`],
      });
    }
    if (findings.some(({ kind }) => kind === 'crash')) {
      throw new RepoyokeError('refused', `${id} says that a guard could not run, and that cannot be waived.`, {
        hints: ['Mend the guard, or switch it off in the config.', `repoyoke check ${task}`],
      });
    }
    return findings;
  });
}

/** Adds the files that are settled with these. One with no finding of its own gets one, so that it can be reverted. */
function withCompanions(task: OpenTask, chosen: Finding[]): Finding[] {
  const all = [...chosen];
  for (const { guard, repo, merged, settledWith = [], id: partner } of chosen) {
    for (const rawPath of settledWith) {
      const id = labelOf(repo, displayPath(rawPath));
      const isSame = (finding: Finding): boolean => finding.id === id && finding.guard === guard;
      const message = `Settled with ${partner}`;
      const stand: Finding = { id, guard, repo, merged, rawPath, kind: 'file', message, fingerprint: message };
      if (!all.some(isSame)) all.push(task.record.findings.find(isSame) ?? stand);
    }
  }
  return all;
}

function isOpen({ record }: OpenTask, finding: Finding): boolean {
  return openFindings(record).includes(finding);
}

async function decide(
  task: OpenTask,
  { id, guard, fingerprint }: Finding,
  action: Decision['action'],
  reason?: string,
): Promise<void> {
  const { env } = task.runtime;
  const config = await task.project.gitConfig();
  const name = env.GIT_AUTHOR_NAME ?? settingOf(config, 'user.name') ?? env.USER ?? 'unknown';
  const email = env.GIT_AUTHOR_EMAIL ?? settingOf(config, 'user.email');
  const by = email ? `${name} <${email}>` : name;
  task.record.decisions.push({
    finding: id,
    guard,
    action,
    fingerprint,
    by,
    at: new Date().toISOString(),
    reason: reason ?? null,
  });
  task.save();
}

/** Findings on a merged tree show only while landing, so those that were not settled are kept. */
async function recheck(task: OpenTask, settled: Finding[]): Promise<void> {
  const { record } = task;
  const settledIds = new Set(settled.map(({ id }) => id));
  record.findings = record.findings.filter(({ id }) => !settledIds.has(id));
  const merged = record.findings.filter((finding) => finding.merged);
  if (absentGuards(task).length === 0) await runGuards(task);
  record.findings.push(...merged.filter((finding) => !record.findings.includes(finding)));
  task.mark('checkFellDue');
}
