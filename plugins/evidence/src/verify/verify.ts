import { displayPath } from '@repoyoke/core';
import type { Git, Task, TaskRepo, TaskReport, TreeChange } from '@repoyoke/core';
import { countChanges, diffTrees } from '@repoyoke/core/helpers';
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

/** The search for a squashed or rebased copy goes through the oldest commits that touch the task's files. */
const MOST_PATHS = 200;
const MOST_CANDIDATES = 200;

/** The commits that stand for trees in a merge are thrown away, so they need nobody's name. */
const NOBODY = {
  GIT_AUTHOR_NAME: 'repoyoke',
  GIT_AUTHOR_EMAIL: 'repoyoke@localhost',
  GIT_COMMITTER_NAME: 'repoyoke',
  GIT_COMMITTER_EMAIL: 'repoyoke@localhost',
};

/** Goes by the task's own repos, so that evidence cannot pass by leaving out a repo or its landing. */
export async function verify(task: Task, report: TaskReport, evidence: Evidence): Promise<RepoVerification[]> {
  const verifications: RepoVerification[] = [];
  for (const { name, integration, landed } of report.repos) {
    const repo = task.repos.find((candidate) => candidate.name === name)!;
    const recorded = evidence.repos.find((candidate) => candidate.name === name);
    // A kept branch with only the plan and the result holds no work, and `prune` deletes it unmerged.
    const onlyRecords =
      integration === 'branch' && ![...report.changes, ...evidence.changes].some((change) => change.repo === name);
    let problems = recorded ? [] : ['the record leaves this repo out'];
    if (recorded && !onlyRecords) problems = await verifyRepo(task, repo, recorded, evidence);
    if (landed && recorded && recorded.landed !== landed) {
      problems.push(`${shortId(landed)} landed, which the record does not say`);
    }
    const files = recorded ? changesIn(evidence, recorded).length : 0;
    verifications.push({ repo: name, files, landed, problems: problems.map((problem) => task.redact(problem)) });
  }
  return verifications;
}

async function verifyRepo(task: Task, repo: TaskRepo, recorded: RepoEvidence, evidence: Evidence): Promise<string[]> {
  const { base, tree, landed, landed_onto, landed_since: since } = recorded;
  const git = repo.sourceGit;
  if (!tree) {
    const claims = landed !== null || changesIn(evidence, recorded).length > 0;
    return claims ? ['the record has no checked tree'] : [];
  }

  await restoreTree(task, git, tree);
  if (since) await restoreTree(task, git, since);
  const objects = {
    'the base': base,
    'the commit that landed': landed,
    'the checked tree': tree,
    'the tree that landed before': since,
  };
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
  const expected = onto === base ? tree : await mergedFrom(git, since ?? base, onto, tree);
  if (!expected) return [...problems, `the checked tree does not merge into ${shortId(onto)}`];

  for (const change of withoutRecords(await diffTrees(git, expected, landed), repo, evidence)) {
    problems.push(`${labelOf(repo, change)} did not land as it was checked`);
  }
  if (!(await isDelivered(git, recorded, landed, actual))) {
    const place = recorded.integration === 'branch' ? `${recorded.branch} or ` : '';
    problems.push(`${shortId(landed)} is no longer on ${place}${recorded.integration_branch}`);
  }
  return problems;
}

/** A branch holds the commit or, after a rebase or a squash on the forge, a commit that has all its changes. */
async function isDelivered(git: Git, recorded: RepoEvidence, landed: string, work: TreeChange[]): Promise<boolean> {
  const { integration, integration_branch, branch } = recorded;
  const names = [`refs/heads/${integration_branch}`];
  if (integration === 'branch') names.push(`refs/heads/${branch}`, `refs/remotes/*/${integration_branch}`);
  const lines = async (args: string[]): Promise<string[]> => (await git.text(args)).split('\n').filter(Boolean);
  if ((await lines(['for-each-ref', '--contains', landed, ...names])).length > 0) return true;

  const tips = await lines(['for-each-ref', '--format=%(objectname)', ...names]);
  const paths = work.slice(0, MOST_PATHS).map(({ rawPath }) => displayPath(rawPath));
  const since = await lines([
    'rev-list',
    '--reverse',
    '--format=%H %T',
    '--no-commit-header',
    `^${landed}`,
    ...tips,
    '--',
    ...paths,
  ]);
  for (const [commit, tree] of since.slice(0, MOST_CANDIDATES).map((line) => line.split(' '))) {
    if ((await merged(git, commit!, landed)) === tree) return true;
  }
  return false;
}

/** `merged`, for any three commits or trees. */
async function mergedFrom(git: Git, start: string, ours: string, theirs: string): Promise<string | undefined> {
  const commitOf = (files: string, ...parents: string[]): Promise<string> =>
    git.text(['commit-tree', '--no-gpg-sign', '-m', 'Verify', ...parents, `${files}^{tree}`], { env: NOBODY });
  const root = await commitOf(start);
  return merged(git, await commitOf(ours, '-p', root), await commitOf(theirs, '-p', root));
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
