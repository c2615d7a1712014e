import { displayPath } from '@repoyoke/core';
import type { CheckRequest, TaskRepo } from '@repoyoke/core';
import { listSome, shortId } from '@repoyoke/core/helpers';
import { heldBy, searchAll } from './guard.ts';
import type { FileVersion } from './guard.ts';
import { suspectsAmong } from './search.ts';
import type { Suspect } from './search.ts';

const RAW = ['--format=', '--raw', '-z', '--no-abbrev', '--no-renames', '--no-show-signature', '--ignore-missing'];

/** One command checks the same commits several times. */
const listed = new WeakMap<TaskRepo, { range: string; versions: FileVersion[] }>();

/** A secret that has left the files is still in the commits that had it, and a landing or a push takes those along. */
export async function checkHistory(request: CheckRequest, head: string): Promise<void> {
  const { task, repo, from, tree, changes, report } = request;
  const current = new Set(changes.map(({ after }) => after?.id));
  const earlier = (await versionsIn(repo, from, head)).filter(
    ({ rawPath, after }) =>
      !current.has(after!.id) && !(repo.isProject && displayPath(rawPath).startsWith(`${task.recordsFolder}/`)),
  );
  if (earlier.length === 0) return;

  const places = new Map<Suspect, FileVersion>();
  for await (const [version, found] of searchAll(repo.git, earlier, suspectsAmong(task.secrets())))
    for (const suspect of found) places.set(suspect, version);
  // The base has these already, or they are a file's finding.
  for (const holder of [from, tree!])
    for (const suspect of await heldBy(repo.git, holder, [...places.keys()])) places.delete(suspect);
  if (places.size === 0) return;
  const found = listSome([...places].map(([{ what }, { rawPath }]) => `${what} in ${displayPath(rawPath)}`));
  report({
    subject: 'commits',
    message: `Earlier commits hold ${found}. "git reset ${shortId(from)}" in the worktree drops them, and keeps the files`,
    fingerprint: [...places.values()].map(({ after }) => after!.id).join(),
  });
}

/** The files of the task's commits that have neither landed nor been pushed. */
async function versionsIn(repo: TaskRepo, from: string, head: string): Promise<FileVersion[]> {
  const range = `${from}..${head}`;
  const known = listed.get(repo);
  if (known?.range === range) return known.versions;
  const published = ['--remotes', `refs/heads/${repo.integrationBranch}`];
  const fields = await repo.git.fields(['log', ...RAW, range, '--not', ...published, '--']);
  const versions: FileVersion[] = [];
  for (let at = 0; at + 1 < fields.length; at += 2) {
    const [, mode = '', , id = ''] = fields[at]!.split(' ');
    if (mode.startsWith('100')) versions.push({ rawPath: fields[at + 1]!, after: { mode, id }, added: null });
  }
  listed.set(repo, { range, versions });
  return versions;
}
