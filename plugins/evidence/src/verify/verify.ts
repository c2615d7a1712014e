import { countChanges, diffTrees } from '@repoyoke/core';
import type { Git, Task, TaskRepo, TaskReport } from '@repoyoke/core';
import type { Evidence, RepoEvidence } from '../record/format.ts';
import { changesIn } from '../result/outcome.ts';
import { shortId } from '../text.ts';
import { compareChanges, labelOf, withoutRecords } from './changes.ts';
import { restoreTree } from './kept-trees.ts';

export interface RepoVerification {
  repo: string;
  files: number;
  /** The commit that was compared with the checked tree; null when nothing has landed. */
  landed: string | null;
  problems: string[];
}

/** The commit that stands for the checked tree in a merge is thrown away, so it needs nobody's name. */
const NOBODY = {
  GIT_AUTHOR_NAME: 'repoyoke',
  GIT_AUTHOR_EMAIL: 'repoyoke@localhost',
  GIT_COMMITTER_NAME: 'repoyoke',
  GIT_COMMITTER_EMAIL: 'repoyoke@localhost',
};

/** Goes by the task's own repos, so that evidence cannot pass by leaving out a repo or its landing. */
export async function verify(task: Task, report: TaskReport, evidence: Evidence): Promise<RepoVerification[]> {
  const verifications: RepoVerification[] = [];
  for (const { name, landed } of report.repos) {
    const repo = task.repos.find((candidate) => candidate.name === name)!;
    const recorded = evidence.repos.find((candidate) => candidate.name === name);
    const problems = recorded ? await verifyRepo(task, repo, recorded, evidence) : ['the record leaves this repo out'];
    if (landed && recorded && recorded.landed !== landed) {
      problems.push(`${shortId(landed)} landed, which the record does not say`);
    }
    const files = recorded ? changesIn(evidence, recorded).length : 0;
    verifications.push({ repo: name, files, landed, problems: problems.map((problem) => task.redact(problem)) });
  }
  return verifications;
}

async function verifyRepo(task: Task, repo: TaskRepo, recorded: RepoEvidence, evidence: Evidence): Promise<string[]> {
  const { base, tree, landed, landed_onto } = recorded;
  const git = repo.sourceGit;
  if (!tree) {
    const claims = landed !== null || changesIn(evidence, recorded).length > 0;
    return claims ? ['the record has no checked tree'] : [];
  }

  await restoreTree(task, git, tree);
  const objects = { 'the base': base, 'the commit that landed': landed, 'the checked tree': tree };
  for (const [role, id] of Object.entries(objects)) {
    if (id && !(await succeeds(git, ['cat-file', '-e', id]))) return [`git does not have ${role}, ${shortId(id)}`];
  }

  const actual = withoutRecords(await countChanges(git, base, tree), repo, evidence);
  const problems = compareChanges(changesIn(evidence, recorded), actual, repo);
  if (!landed) return problems;

  const onto = recorded.integration === 'branch' ? base : (landed_onto ?? base);
  if (!(await contains(git, onto, base)) || !(await contains(git, landed, onto))) {
    return [...problems, `${shortId(landed)} does not follow from the base, ${shortId(base)}`];
  }
  const expected = onto === base ? tree : await merged(git, onto, await commitOf(git, tree, base));
  if (!expected) return [...problems, `the checked tree does not merge into ${shortId(onto)}`];

  for (const change of withoutRecords(await diffTrees(git, expected, landed), repo, evidence)) {
    problems.push(`${labelOf(repo, change)} did not land as it was checked`);
  }
  if (!(await isDelivered(git, recorded, landed))) {
    const place = recorded.integration === 'branch' ? `${recorded.branch} or ` : '';
    problems.push(`${shortId(landed)} is no longer on ${place}${recorded.integration_branch}`);
  }
  return problems;
}

/** A branch holds the commit or, after a rebase or a squash on the forge, its changes. */
async function isDelivered(git: Git, recorded: RepoEvidence, landed: string): Promise<boolean> {
  const { integration, integration_branch, branch } = recorded;
  const names = [`refs/heads/${integration_branch}`];
  if (integration === 'branch') names.push(`refs/heads/${branch}`, `refs/remotes/*/${integration_branch}`);
  const tips = await git.text(['for-each-ref', '--format=%(objectname) %(tree)', ...names]);
  for (const [tip, tree] of tips.split('\n').map((line) => line.split(' '))) {
    if (tip && ((await contains(git, tip, landed)) || (await merged(git, tip, landed)) === tree)) return true;
  }
  return false;
}

function commitOf(git: Git, tree: string, parent: string): Promise<string> {
  return git.text(['commit-tree', '--no-gpg-sign', '-m', 'Checked tree', '-p', parent, tree], { env: NOBODY });
}

/** The tree of a clean merge. */
async function merged(git: Git, ours: string, theirs: string): Promise<string | undefined> {
  const { exitCode, stdout } = await git.attempt(['merge-tree', '--write-tree', ours, theirs]);
  return exitCode === 0 ? stdout.toString().trim() : undefined;
}

function contains(git: Git, commit: string, ancestor: string): Promise<boolean> {
  return succeeds(git, ['merge-base', '--is-ancestor', ancestor, commit]);
}

async function succeeds(git: Git, args: string[]): Promise<boolean> {
  return (await git.attempt(args)).exitCode === 0;
}
