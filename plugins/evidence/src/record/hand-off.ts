import { displayPath, messageOf } from '@repoyoke/core';
import type { Finding, Task, TaskRepo, TaskReport } from '@repoyoke/core';
import { diffTrees } from '@repoyoke/core/helpers';
import { formatPatch } from 'diff';
import { readDiffs } from '../diffs.ts';
import type { FileDiff } from '../diffs.ts';
import { clip } from '../text.ts';

const MOST_FILES = 50;
const LONGEST_PATCH = 20_000;

/** A patch for each blocked file: the guard's own, or else what the checked tree holds. */
export async function handOffDiffs(task: Task, report: TaskReport): Promise<Map<Finding, string>> {
  const blocked = report.findings.filter(({ diff, rawPath }) => diff || rawPath).slice(0, MOST_FILES);
  const patches = new Map<Finding, string>();
  for (const repo of task.repos) {
    const findings = blocked.filter((finding) => finding.repo === repo.name);
    const paths = new Set(findings.flatMap(({ diff, rawPath }) => (diff ? [] : rawPath!)));
    const { base, tree } = report.repos.find(({ name }) => name === repo.name)!;
    const diffs = tree && paths.size > 0 ? await blockedFiles(task, repo, [base, tree], paths) : [];
    for (const finding of findings) {
      const diff = diffs.find(({ rawPath }) => rawPath === finding.rawPath);
      const patch = finding.diff ? task.redact(finding.diff) : diff && asPatch(diff, task);
      if (patch) patches.set(finding, clip(patch, LONGEST_PATCH));
    }
  }
  return patches;
}

async function blockedFiles(
  task: Task,
  repo: TaskRepo,
  [base, tree]: [string, string],
  paths: Set<string>,
): Promise<FileDiff[]> {
  try {
    const changes = (await diffTrees(repo.sourceGit, base, tree)).filter(({ rawPath }) => paths.has(rawPath));
    return await readDiffs(task, repo.sourceGit, changes);
  } catch (error) {
    // A repo that git cannot read is when the rest of the evidence is needed most.
    task.warn(`${repo.name}: the hand-off lacks its diffs: ${messageOf(error)}`);
    return [];
  }
}

function asPatch({ rawPath, before, after, hunks, note }: FileDiff, task: Task): string {
  const path = task.redact(displayPath(rawPath));
  const patch = formatPatch({
    isGit: true,
    isCreate: !before,
    isDelete: !after,
    oldFileName: before ? `a/${path}` : '/dev/null',
    newFileName: after ? `b/${path}` : '/dev/null',
    oldHeader: undefined,
    newHeader: undefined,
    ...(before?.mode !== after?.mode && { oldMode: before?.mode, newMode: after?.mode }),
    hunks,
  });
  return note ? `${patch}# ${note}\n` : patch;
}
