import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { displayPath } from '@repoyoke/core';
import type { CheckRequest, Head, RawPath, RepoRequest, RevertOutcome, RevertRequest, TaskRepo } from '@repoyoke/core';
import { diffTrees, listSome, plural, readIfPresent, readReflog, shortId, statSignature } from '@repoyoke/core/helpers';
import { digest, memory } from './memory.ts';

interface Baseline extends Head {
  operation: string | undefined;
  /** What a merge that `sync` left is merging. */
  mergeHead: string | undefined;
  reflogLength: number;
  index: string;
}

const baseline = memory<Baseline>('head');

/** Reflog messages of the commands that make a commit, as against those that only move to one. */
const MAKES_COMMIT =
  /^(?:commit|cherry-pick|revert|am)\b|: Merge made by|^(?:rebase|pull).*\((?:pick|reword|squash|fixup|continue)\)/;

export async function captureHead(request: RepoRequest): Promise<void> {
  const { repo } = request;
  baseline(request).write({
    ...(await repo.head()),
    operation: repo.operation(),
    mergeHead: readIfPresent(join(repo.gitDir, 'MERGE_HEAD')),
    reflogLength: (await readReflog(repo.sourceGit, repo.gitDir, 'HEAD')).length,
    index: statSignature(join(repo.gitDir, 'index')),
  });
}

export async function checkHead(request: CheckRequest): Promise<void> {
  if (!request.afterRun) return;
  const { task, repo, report } = request;
  const start = baseline(request).read();
  if (!start)
    return report({ subject: 'HEAD', message: 'This guard was off when the run began, so it has nothing to compare' });

  const head = await repo.head();
  const operation = repo.operation();
  const made = await commitsMade(repo, start);
  const escaped = await onIntegrationBranch(repo, made);
  const problems: string[] = [];
  if (head.ref !== start.ref) problems.push(`switched from ${nameOf(start)} to ${nameOf(head)}`);
  else if (head.commit !== start.commit) problems.push(await describeMove(repo, start, head));
  if (escaped.length > 0)
    problems.push(`put ${listSome(escaped.map(shortId))} on ${repo.integrationBranch}, unchecked`);
  if (operation && operation !== start.operation) {
    problems.push(`left a git ${operation} unfinished`);
  } else {
    const conflicts = await newConflicts(repo, start);
    if (conflicts.length > 0) problems.push(`left conflicts in ${listSome(conflicts.map(displayPath))}`);
  }

  if (problems.length > 0) {
    report({ subject: 'HEAD', message: `The run ${problems.join(', and ')}`, fingerprint: digest([head, problems]) });
  } else if (made.length > 0) {
    task.warn(`Commits in ${repo.name} were made and undone during the run: ${listSome(made.map(shortId))}`);
  }
}

/** Puts HEAD back and touches no file, so what the commits changed becomes uncommitted work. */
export async function revertHead(request: RevertRequest): Promise<RevertOutcome> {
  const { repo } = request;
  const start = baseline(request).read();
  const ref = `refs/heads/${repo.branch}`;
  if (start?.ref !== ref || !start.commit || (start.operation && start.operation !== 'merge')) {
    return {
      reverted: false,
      message: `The run did not start at rest on ${repo.branch}. Put HEAD right in ${repo.path}`,
    };
  }

  const head = await repo.head();
  const operation = repo.operation();
  const conflicts = await newConflicts(repo, start);
  const escaped = await onIntegrationBranch(repo, await commitsMade(repo, start));
  const remarks = escaped.map(
    (commit) =>
      `${repo.integrationBranch} still holds ${shortId(commit)}: take it off yourself, or accept the finding.`,
  );
  if (head.ref === ref && head.commit === start.commit && operation === start.operation && conflicts.length === 0) {
    return { reverted: escaped.length === 0, message: remarks.join(' ') || 'HEAD is where the run found it.' };
  }

  const tip = await repo.git.text(['for-each-ref', '--format=%(objectname)', ref]);
  if (tip && tip !== start.commit && tip !== head.commit) {
    // The files on disk come from elsewhere, so these commits would be the only copy of their changes.
    await request.keepCommit(tip);
    remarks.push(`The commits that were on ${repo.branch} are rescued: git log ${tip}`);
  }
  if (operation && operation !== start.operation) {
    await repo.git.text(operation === 'bisect' ? ['bisect', 'reset', 'HEAD'] : [operation, '--quit']);
  }
  await repo.git.text(['update-ref', '-m', 'repoyoke: revert HEAD', ref, start.commit]);
  await repo.git.text(['symbolic-ref', 'HEAD', ref]);
  if (start.mergeHead) writeFileSync(join(repo.gitDir, 'MERGE_HEAD'), start.mergeHead);
  if (conflicts.length > 0) {
    await repo.git.text(['read-tree', start.commit]);
    remarks.push(`Conflict markers may remain in ${listSome(conflicts.map(displayPath))}.`);
  }
  const message = `HEAD is back on ${repo.branch} at ${shortId(start.commit)}, and the files are as the run left them.`;
  return { reverted: true, message: [message, ...remarks].join(' ') };
}

function nameOf({ ref, commit }: Head): string {
  return ref?.replace('refs/heads/', '') ?? `a detached HEAD at ${shortId(commit ?? '')}`;
}

async function commitsMade(repo: TaskRepo, start: Baseline): Promise<string[]> {
  return (await readReflog(repo.sourceGit, repo.gitDir, 'HEAD'))
    .slice(start.reflogLength)
    .filter(({ message }) => MAKES_COMMIT.test(message) && !message.endsWith(': fast-forward'))
    .map(({ commit }) => commit);
}

async function onIntegrationBranch(repo: TaskRepo, commits: string[]): Promise<string[]> {
  if (commits.length === 0) return [];
  const listing = ['rev-list', '--ignore-missing', ...commits];
  const present = await repo.git.text([...listing, '--no-walk']);
  const outside = await repo.git.text([...listing, `^refs/heads/${repo.integrationBranch}`]);
  return commits.filter((commit) => present.includes(commit) && !outside.includes(commit));
}

async function newConflicts(repo: TaskRepo, start: Baseline): Promise<RawPath[]> {
  if (start.operation || statSignature(join(repo.gitDir, 'index')) === start.index) return [];
  const entries = await repo.git.fields(['ls-files', '--unmerged', '-z']);
  return [...new Set(entries.map((entry) => entry.slice(entry.indexOf('\t') + 1)))];
}

/** Names the files that only the history shows: accepting the commits lands those versions too. */
async function describeMove(repo: TaskRepo, { commit: from }: Head, { commit: to }: Head): Promise<string> {
  if (!from || !to) return `${to ? 'created' : 'deleted'} the branch that is checked out`;
  const move = `moved HEAD from ${shortId(from)} to ${shortId(to)}`;
  const commits = await repo.git.text([
    'rev-list',
    '--ignore-missing',
    to,
    `^${from}`,
    `^refs/heads/${repo.integrationBranch}`,
  ]);
  if (!commits) return move;
  const touched = await repo.git.fields(['diff-tree', '--stdin', '-r', '-c', '-z', '--name-only', '--no-commit-id'], {
    input: `${commits}\n`,
  });
  const shown = new Set((await diffTrees(repo.git, from, to)).map(({ rawPath }) => rawPath));
  const hidden = [...new Set(touched)].filter((path) => path && !shown.has(path)).map(displayPath);
  const history = hidden.length > 0 ? ` (changed and changed back: ${listSome(hidden, 20)})` : '';
  return `${move} with ${plural(commits.split('\n').length, 'commit')}${history}`;
}
