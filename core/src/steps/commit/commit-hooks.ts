import { copyFileSync, mkdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RawPath } from '../../contract/git.ts';
import { mergeHeadsIn } from '../../git/git-folders.ts';
import { nulTerminated } from '../../git/paths.ts';
import { absolutePathOf } from '../../process/environment.ts';
import type { Furnished } from '../../room/furnishing.ts';
import { COMMIT_HOOKS, installedHooks } from '../../room/needs.ts';
import { RoomCheckout } from '../../room/room-checkout.ts';
import { furnishRoom } from '../../room/room.ts';
import { mapConcurrently } from '../../support/concurrency.ts';
import { copyIndex, lstatIfPresent, realPath, removeFile } from '../../support/files.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { commandFailure, runAsStep } from '../../task/repo-command.ts';
import { taskMessage, withTrailer } from '../../task/write-commit.ts';
import type { Worktree } from '../../worktree/worktree.ts';

/** Runs what `git commit` runs first. It leaves in `.git/outcome` the last hook that ran, and what they staged or stashed. */
const RUN_HOOKS = `source=$1 file=.git/COMMIT_EDITMSG out=.git/outcome
run() { name=$1; shift; printf %s "$name" > $out/hook; git hook run --ignore-missing "$name" -- "$@"; }
run pre-commit && run prepare-commit-msg $file "$source" && run commit-msg $file
code=$?
git diff --cached --name-only --no-renames --diff-filter=A -z > $out/added
git rev-parse --quiet --verify refs/stash > $out/stash
exit $code`;

/** The tree and the message that a repo's hooks were given, or that they left. */
export interface Draft {
  tree: string;
  message: string;
}

/**
 * Runs the repos' commit hooks in a clean room, so that nothing they do, however they end, can touch the worktrees.
 * Undefined if one of these repos could not be set up there, unless they are to run `despiteSetup`.
 */
export async function runCommitHooks(
  task: OpenTask,
  drafts: ReadonlyMap<Worktree, Draft>,
  despiteSetup = false,
): Promise<Map<Worktree, Draft> | undefined> {
  const contents = await task.eachRepo(async (repo) => {
    // Hooks that are owed see all the work as staged.
    const commit = repo.record.hooks_owed ? repo.base : (await repo.tip()).commit;
    return [repo, { commit, tree: (await repo.snapshots.take()).tree }] as const;
  });
  const room = await furnishRoom(task, { contents: new Map(contents), use: 'hooks', held: null, linked: true });
  if (!despiteSetup && [...drafts.keys()].some((repo) => room.failures.has(repo))) return undefined;
  return new Map(
    await mapConcurrently(
      [...drafts],
      async ([repo, draft]) => [repo, await runInRoom(task, room, repo, draft)] as const,
    ),
  );
}

async function runInRoom(task: OpenTask, room: Furnished, repo: Worktree, given: Draft): Promise<Draft> {
  const checkout = room.checkouts.get(repo)!;
  const installed = await installedHooks(task, repo);
  const failedSetup = room.failures.get(repo);
  // The set-up was to install them.
  if (failedSetup && installed.length === 0) {
    const isExcused = task.record.validations.some(
      (run) => run.excused && run.repo === repo.name && run.command === failedSetup.command,
    );
    if (!isExcused) throw commandFailure(task, 'setup', [failedSetup]);
    task.warn(`The set-up of ${repo.name} fails, so it may not have installed all the commit hooks.`);
  }
  const merging = repo.record.hooks_owed ? [] : mergeHeadsIn(repo.gitDir);
  const read = (name: string): Buffer => readWithin(checkout.path, `.git/${name}`);

  for (let { tree } = given, isRetry = false; ; isRetry = true) {
    // What a build changed is not the hooks' doing.
    await checkout.restoreTracked(tree);
    const files = {
      COMMIT_EDITMSG: withTrailer(task, given.message),
      index: checkout.index,
      MERGE_HEAD: merging.map((id) => `${id}\n`).join(''),
    };
    stage(checkout, files);
    const run = await runAsStep(task, repo, 'hook', {
      spec: ['sh', '-c', RUN_HOOKS, 'sh', merging.length > 0 ? 'merge' : 'message'],
      shown: installed.join(', ') || 'commit hooks',
      env: { GIT_EDITOR: ':', PATH: absolutePathOf(task.env) },
      log: task.logFile(`hooks-${repo.name}`),
      room,
    });
    const command = COMMIT_HOOKS.find((name) => name === read('outcome/hook').toString()) ?? run.command;
    const fail = (more = ''): never => {
      throw commandFailure(task, command === 'commit-msg' && !more ? 'message' : 'hook', [
        { ...run, command, output: `${run.output}\n${more}`.trim() },
      ]);
    };
    const left = await treeLeftIn(checkout, read('outcome/added').toString('latin1').split('\0').slice(0, -1), tree);
    if (left !== tree && read('outcome/stash').length > 0) fail('It left changes in a stash. The task still has them.');
    // Hooks that set-up installs are not known by name.
    const judgesMessages = installed.length === 0 || installed.includes('commit-msg');
    if (run.passed && judgesMessages && given.message === taskMessage(task, repo))
      repo.record.accepted_message = given.message;
    if (run.passed)
      return { tree: left, message: read('COMMIT_EDITMSG').toString() || fail('It left no commit message.') };
    // Fixers fail when they have changed a file, and pass on their own output.
    if (isRetry || left === tree || run.exit_code === null) fail();
    tree = left;
  }
}

/** Commands have been at work in the git folder, so nothing is written through what they left there. */
function stage(
  { path }: RoomCheckout,
  { index, ...texts }: Record<'index' | 'COMMIT_EDITMSG' | 'MERGE_HEAD', string>,
): void {
  const gitDir = join(path, '.git');
  if (realPath(gitDir) !== gitDir) throw new Error(`${gitDir} has been replaced by a link.`);
  for (const name of ['outcome', 'index', ...Object.keys(texts)])
    rmSync(join(gitDir, name), { recursive: true, force: true });
  mkdirSync(join(gitDir, 'outcome'));
  for (const [name, text] of Object.entries(texts)) if (text) writeFileSync(join(gitDir, name), text, { flag: 'wx' });
  const { mtime } = statSync(index);
  copyFileSync(index, join(gitDir, 'index'));
  utimesSync(join(gitDir, 'index'), mtime, mtime);
}

/** A link could have repoyoke read, and commit, a file that the hook itself cannot. */
function readWithin(root: string, name: string): Buffer {
  const file = join(root, name);
  return realPath(file) === file && lstatIfPresent(file)?.isFile() ? readFileSync(file) : Buffer.alloc(0);
}

/** The tracked files as they are on disk, and those that the hooks have added. */
async function treeLeftIn(checkout: RoomCheckout, staged: RawPath[], given: string): Promise<string> {
  const files = await checkout.files();
  const paths = new Set([...(await checkout.modified()), ...staged.filter((path) => !files.has(path))]);
  if (paths.size === 0) return given;
  const env = { GIT_INDEX_FILE: `${checkout.index}.left` };
  removeFile(`${env.GIT_INDEX_FILE}.lock`);
  copyIndex(checkout.index, env.GIT_INDEX_FILE);
  await checkout.git.bytes(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], {
    input: nulTerminated(paths),
    env,
  });
  return checkout.git.text(['write-tree'], { env });
}
