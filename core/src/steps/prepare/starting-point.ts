import { messageOf, RepoyokeError } from '../../errors.ts';
import { fastForward } from '../../git/fast-forward.ts';
import { operationOnBranch } from '../../git/git-folders.ts';
import { findObstacles } from '../../git/obstacles.ts';
import { displayPath } from '../../git/paths.ts';
import { branchRef, contains, readRef, updateRefs, type Tip } from '../../git/refs.ts';
import { diffTrees } from '../../git/trees.ts';
import { listCheckouts, withWorktreeList } from '../../git/worktrees.ts';
import type { Runtime } from '../../runtime.ts';
import { listSome, plural, showCommand } from '../../support/text.ts';
import type { InspectedRepo } from '../../worktree/source-repo.ts';
import { fetchUpstream, followsUpstream, nameOf } from '../../worktree/upstream.ts';

/** The commit of the integration branch that a task would start from now. */
export async function currentBase(repo: InspectedRepo, warn: (text: string) => void): Promise<Tip> {
  const { name, source, git, config, upstream, integrationBranch: branch } = repo;
  const local = { commit: repo.tip, tree: repo.tree };
  if (!upstream) return local;
  if (config.start_from === 'upstream') await fetchUpstream(repo, upstream, warn);
  const fetched = await readRef(git, upstream.ref);
  if (!fetched || fetched.commit === local.commit) return local;
  if (followsUpstream(config)) return fetched;

  const counts = await git.text(['rev-list', '--count', '--left-right', `${local.commit}...${fetched.commit}`, '--']);
  const [ahead, behind = 0] = counts.split('\t').map(Number);
  if (behind === 0) return local;
  const gap = `${name}: ${branch} is ${plural(behind, 'commit')} behind ${nameOf(upstream)}`;
  if (config.start_from === 'local') {
    warn(`${gap}, and the task starts from ${branch}. Pull first, or set start_from: upstream.`);
    return local;
  }
  if (ahead === 0) return fetched;
  throw new RepoyokeError('refused', `${gap}, and has commits of its own. Nothing was changed.`, {
    hints: [`Bring ${branch} up to date in ${source}, or set start_from: local.`],
  });
}

/** What `--from` names, and the commit of the integration branch that it was made from. */
export async function resolveFrom(repo: InspectedRepo, from: string, onto: Tip): Promise<{ start: Tip; base: string }> {
  const { name, source, git, integrationBranch: branch } = repo;
  const answer = async (...args: string[]): Promise<string> => (await git.attempt(args)).stdout.toString().trim();
  const commitOf = (ref: string): Promise<string> =>
    answer('rev-parse', '--quiet', '--verify', '--end-of-options', `${ref}^{commit}`);
  const remote = repo.upstream?.remote ?? 'origin';
  const commit = (await commitOf(from)) || (await commitOf(`refs/remotes/${remote}/${from}`));
  if (!/^\w+$/.test(commit)) {
    throw new RepoyokeError('usage', `${name}: ${source} has no commit or branch ${from}. Nothing was changed.`, {
      hints: [showCommand(['git', '-C', source, 'fetch', remote])],
    });
  }
  const base = await answer('merge-base', onto.commit, commit);
  if (base) return { start: { commit, tree: await git.text(['rev-parse', `${commit}^{tree}`]) }, base };
  throw new RepoyokeError('refused', `${name}: ${from} shares no history with ${branch}. Nothing was changed.`, {
    hints: [`Name the branch that it was made from: --onto ${name}=<branch>`],
  });
}

/** Fast-forwards one of the user's branches, with its checkout if it has one. */
export function bringForward(runtime: Runtime, repo: InspectedRepo, branch: string, commit: string): Promise<void> {
  const { name, git, branches } = repo;
  const ref = branchRef(branch);
  const from = branches.get(ref)!.commit;
  const shared = { ...repo, sourceGit: git };
  return withWorktreeList(shared, async () => {
    // Another task may have done so since.
    if (await contains(git, ref, commit)) return;
    const checkout = (await listCheckouts(shared)).find((candidate) => candidate.ref === ref);
    try {
      const operation = operationOnBranch(repo.commonDir, branch);
      if (operation) throw new Error(`A ${operation} of it is under way.`);
      if (!(await contains(git, commit, from))) throw new Error('It has been rewritten.');
      if (!checkout) return await updateRefs(git, [`update ${ref} ${commit} ${from}`], 'repoyoke: fast-forward');
      const there = runtime.git(checkout.path);
      const files = await findObstacles(there, checkout.path, await diffTrees(git, checkout.commit, commit));
      if (files.length > 0) throw new Error(`Uncommitted files are in the way: ${listSome(files.map(displayPath))}.`);
      await fastForward(there, branch, commit);
    } catch (cause) {
      throw new RepoyokeError(
        'refused',
        `${name}: ${branch} could not be brought up to date.
${messageOf(cause)}`,
        {
          hints: ['Clear what is in the way, or set start_from: local.'],
          cause,
        },
      );
    }
  });
}
