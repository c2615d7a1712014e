import type { RawPath } from '../contract/git.ts';
import { rawPathOf } from '../git/paths.ts';
import { isOn } from '../git/settings.ts';
import { headingOf, messageFrom } from './naming.ts';
import type { OpenTask } from './open-task.ts';
import type { Worktree } from '../worktree/worktree.ts';

const LONGEST_SUBJECT = 100;

/** The repo's own message, else the task's in the shape that the repo asks for. */
export function taskMessage(task: OpenTask, repo: Worktree): string {
  const { project, repos } = task.runtime.config;
  const template = [project, ...repos].find(({ name }) => name === repo.name)?.commit_message ?? '{subject}';
  const own = task.record.repo_messages[repo.name] ?? repo.record.accepted_message;
  return own ?? messageFrom(template, task, sharedMessage(task));
}

/** From `-m`, else from the prompt's first line. */
function sharedMessage(task: OpenTask): string {
  if (task.record.message) return task.record.message;
  const subject = Array.from(headingOf(task));
  if (subject.length === 0) return `Complete ${task.id}`;
  return subject.length > LONGEST_SUBJECT ? `${subject.slice(0, LONGEST_SUBJECT - 1).join('')}…` : subject.join('');
}

export function withTrailer(task: OpenTask, message: string): string {
  const text = message.trimEnd();
  const trailer = `Refs: ${task.record.start.reference ?? task.id}`;
  if (text.split('\n').includes(trailer)) return `${text}\n`;
  const endsInTrailers = /\n\n([\w-]+: .*\n?)+$/.test(text);
  return `${text}\n${endsInTrailers ? '' : '\n'}${trailer}\n`;
}

/** Every commit that repoyoke makes. No ref moves. */
export async function writeCommit(
  task: OpenTask,
  repo: Worktree,
  { tree, parents, message }: { tree: string; parents: string[]; message: string },
): Promise<string> {
  const config = await repo.gitConfig();
  // `commit-tree` does not read these settings itself.
  const sign = isOn(config, 'commit.gpgsign') || isOn(config, 'merge.verifysignatures');
  const args = ['commit-tree', tree, ...parents.flatMap((parent) => ['-p', parent]), ...(sign ? ['-S'] : [])];
  const commit = await repo.git.text(args, { input: withTrailer(task, task.redact(message)) });
  repo.history.learn({ commit, tree }, parents[0]);
  return commit;
}

/** A commit that no branch will get, so that git can merge a tree or check it out. */
export async function scratchCommit(repo: Worktree, tree: string, parents: string[]): Promise<string> {
  const args = ['commit-tree', '--no-gpg-sign', tree, ...parents.flatMap((parent) => ['-p', parent])];
  const commit = await repo.git.text(args, { input: `The work on ${repo.branch}\n` });
  repo.history.learn({ commit, tree });
  return commit;
}

/** Stores files for the project's records folder as blobs, and exempts exactly those from the guards. */
export async function writeRecordBlobs(task: OpenTask, files: Map<string, string>): Promise<Record<RawPath, string>> {
  const blobs: Record<RawPath, string> = {};
  for (const [name, input] of files) {
    const path = rawPathOf(`${task.recordsFolder}/${name}`);
    blobs[path] = await task.project.git.text(['hash-object', '-w', '--no-filters', '--stdin'], { input });
  }
  const { own_blobs: own } = task.record;
  for (const [path, blob] of Object.entries(blobs)) if (!own.includes(`${blob} ${path}`)) own.push(`${blob} ${path}`);
  task.save();
  return blobs;
}
