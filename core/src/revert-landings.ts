import type { TreeChange } from './contract/git.ts';
import { isRepoyokeError, RepoyokeError } from './errors.ts';
import { displayPath } from './git/paths.ts';
import { contains, hasCommit, holdsChangesOf, mergeTrees, shortId } from './git/refs.ts';
import { spellEntry } from './git/trees.ts';
import { withdrawIfRefused } from './steps/prepare/prepare.ts';
import { removeTask } from './steps/remove/remove.ts';
import type { RepoRecord, TaskRecord } from './store/record.ts';
import { findLinks, inLinkOrder } from './task/links.ts';
import type { OpenTask } from './task/open-task.ts';
import { scratchCommit, taskMessage, writeCommit } from './task/write-commit.ts';
import { putBack } from './worktree/put-back.ts';
import type { Worktree } from './worktree/worktree.ts';

/** What one landing changed on a branch. */
interface Span {
  from: string;
  to: string;
}

/** Gives an undo's new worktrees their changes. Repeating it finishes one that was cut short. */
export async function revertLandings(task: OpenTask): Promise<void> {
  const { record, runtime } = task;
  if (!record.to_undo) return;
  const original = runtime.store.require(record.to_undo);
  try {
    const changed = await task.eachRepo((repo) => revertIn(task, repo, original));
    if (!changed.includes(true)) {
      throw new RepoyokeError(
        'refused',
        `No integration branch has what ${original.id} changed, so there is nothing to undo.`,
        {
          hints: ['It was undone already, or its pull requests are not merged and fetched.'],
        },
      );
    }
  } catch (error) {
    if (!isRepoyokeError(error) || error.kind !== 'refused') throw error;
    await removeTask(task, { force: true, keepBranches: false });
    withdrawIfRefused(task, error);
    throw error;
  }

  // Consumers go first, so that none is left on a branch without what it needs of its library.
  const products: RepoRecord[] = [];
  await inLinkOrder(
    task.products,
    await findLinks(task, task.site),
    async (repo) => void products.unshift(repo.record),
  );
  task.setRepos([...products, task.project.record]);
  record.to_undo = null;
  task.mark('agentFinished');
}

/** False if the repo has nothing to take back. */
async function revertIn(task: OpenTask, repo: Worktree, original: TaskRecord): Promise<boolean> {
  const tip = await repo.tip();
  if (tip.commit !== repo.base) return true;
  const spans = await spansOf(original, repo);
  const isWork = ({ rawPath }: TreeChange): boolean =>
    !(repo.isProject && original.records_folder && displayPath(rawPath).startsWith(`${original.records_folder}/`));
  let { tree } = tip;
  for (const { from, to } of spans) {
    const back = (await repo.history.diff(to, from)).filter(isWork);
    repo.record.put_back.push(...back.map(spellEntry));
    const reverted = await repo.snapshots.withChanges(to, back);
    // With the landing as a parent of both sides, git merges from there, even if a forge has squashed it.
    const sides = [scratchCommit(repo, tree, [tip.commit, to]), scratchCommit(repo, reverted.tree, [to])] as const;
    const merged = await mergeTrees(repo.sourceGit, ...(await Promise.all(sides)));
    if (!merged.clean) return startAtLanding(task, repo, spans, reverted.tree).then(() => true);
    tree = merged.tree;
  }
  const paths = (await repo.history.diff(tip.tree, tree)).map(({ rawPath }) => rawPath);
  if (paths.length > 0) await putBack(repo, tree, new Set(paths));
  return paths.length > 0;
}

/** Later work is in the way. The task becomes a revert made right after the landing, which conflicts as any task's work may. */
async function startAtLanding(task: OpenTask, repo: Worktree, spans: Span[], tree: string): Promise<void> {
  const [{ to }] = spans as [Span];
  if (spans.length > 1 || !(await contains(repo.git, repo.base, to)))
    throw byHand(repo, 'later commits conflict with taking back', spans);
  const commit = await writeCommit(task, repo, { tree, parents: [to], message: taskMessage(task, repo) });
  task.save();
  await repo.git.bytes(['reset', '--quiet', '--keep', '--no-recurse-submodules', commit, '--']);
}

/** Newest first. */
async function spansOf(original: TaskRecord, repo: Worktree): Promise<Span[]> {
  const {
    landed,
    landed_before: before,
    integration,
    base,
  } = original.repos.find(({ name }) => name === repo.name) ?? {};
  if (!landed || !before || !base) return [];
  const isKept = integration === 'branch';
  if (!isKept && !(landed.since && before.length === 0))
    return [landed, ...before.toReversed()].map(({ onto, commit }) => ({ from: onto, to: commit }));
  const whole = [{ from: base, to: landed.commit }];
  const hasWork = await hasCommit(repo.git, landed.commit);
  if (isKept && hasWork && (await contains(repo.git, repo.base, landed.commit))) return whole;

  // A forge has squashed or rebased the branch, or the record knows only the last of several landings.
  const { reference } = original.start;
  const trailer = `Refs: ${reference ?? original.id}`;
  const format = '--format=%H %P%n%B%x00';
  const log = await repo.git.text([
    'log',
    '--first-parent',
    '--no-show-signature',
    format,
    '-F',
    `--grep=${trailer}`,
    repo.base,
    `^${base}`,
    '--',
  ]);
  const named = log
    .split('\0')
    .map((entry) => entry.trim().split('\n'))
    .filter((lines) => lines.some((line) => line.trim() === trailer));
  const found = named.map(([ids]) => ids!.split(' ')).map(([to, from]) => ({ from: from!, to: to! }));
  // Other work may name the same reference, so such a commit only shows where to look for the task's own changes.
  if (!hasWork && reference && found.length > 1) throw byHand(repo, `${reference} may name other work too, in`, found);
  if (!hasWork || (!reference && found.length > 0)) return found;
  for (const holder of isKept ? [repo.base, ...found.map(({ to }) => to)] : [])
    if (await holdsChangesOf(repo.git, holder, landed.commit)) return whole;
  return [];
}

function byHand(repo: Worktree, why: string, spans: Span[]): RepoyokeError {
  const commits = spans.map(({ from, to }) => `${shortId(from)}..${shortId(to)}`).join(', ');
  return new RepoyokeError('refused', `${repo.name}: ${why} ${commits}. Nothing was changed.`, {
    hints: ['Revert these by hand, or give that to an agent with repoyoke run.'],
  });
}
