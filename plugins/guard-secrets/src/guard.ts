import { displayPath } from '@repoyoke/core';
import type { CheckRequest, CountedChange, Git, TaskRepo } from '@repoyoke/core';
import { blobSizes, listSome, readBlobs, SUBMODULE_MODE } from '@repoyoke/core/helpers';
import { search, suspectsAmong } from './search.ts';
import type { Suspect } from './search.ts';

/** Git counts no lines in a larger file. There, only the known secrets are looked for, and by git. */
const LARGEST_READ = 8 * 1024 * 1024;
const TEXTS_AT_ONCE = 200;
const BINARIES_AT_ONCE = 8;

export type FileVersion = Pick<CountedChange, 'rawPath' | 'after' | 'added'>;

/** One command checks the same blobs several times. */
const searched = new WeakMap<TaskRepo, Map<string, Suspect[]>>();

export async function check({ task, repo, from, changes, report }: CheckRequest): Promise<void> {
  const results = searched.get(repo) ?? new Map<string, Suspect[]>();
  searched.set(repo, results);
  const grown = changes.filter(({ after, added }) => after && after.mode !== SUBMODULE_MODE && added !== 0);
  const unread = grown.filter((change) => !results.has(keyOf(change)));
  for await (const [change, found] of searchAll(repo.git, unread, suspectsAmong(task.secrets())))
    results.set(keyOf(change), found);

  const suspects = grown.flatMap((change) => results.get(keyOf(change))!);
  const tracked = new Set(await heldBy(repo.git, from, suspects));
  for (const change of grown) {
    const added = results.get(keyOf(change))!.filter((suspect) => !tracked.has(suspect));
    const message = `Holds ${listSome([...new Set(added.map(({ what }) => what))])}`;
    if (added.length > 0) report({ rawPath: change.rawPath, message });
  }
}

function keyOf({ rawPath, after }: FileVersion): string {
  return `${after!.id} ${rawPath}`;
}

export async function* searchAll(
  git: Git,
  changes: FileVersion[],
  known: Suspect[],
): AsyncGenerator<[FileVersion, Suspect[]]> {
  const texts = changes.filter(({ added }) => added !== null);
  const others = changes.filter(({ added }) => added === null);
  const sizes = await blobSizes(
    git,
    others.map(({ after }) => after!.id),
  );
  const isLarge = ({ after }: FileVersion): boolean => sizes.get(after!.id)! > LARGEST_READ;
  for (const change of others.filter(isLarge)) yield [change, await heldBy(git, change.after!.id, known)];

  const binaries = others.filter((change) => !isLarge(change));
  for (const batch of [...inBatches(texts, TEXTS_AT_ONCE), ...inBatches(binaries, BINARIES_AT_ONCE)]) {
    const blobs = await readBlobs(
      git,
      batch.map(({ after }) => after!.id),
    );
    for (const change of batch) {
      const content = blobs.get(change.after!.id)!.toString();
      const found = search(displayPath(change.rawPath), content, known);
      yield [change, found.map(({ value, what }) => ({ value, what: `${what} on line ${lineOf(content, value)}` }))];
    }
  }
}

/** Those of the suspects that a commit or a blob holds. They go on stdin, since other users can see arguments. */
export async function heldBy(git: Git, object: string, suspects: Suspect[]): Promise<Suspect[]> {
  if (suspects.length === 0) return [];
  const input = [...new Set(suspects.map(({ value }) => `${value}\n`))].join('');
  const args = ['grep', '--fixed-strings', '--only-matching', '--text', '-h', '--no-color', '-f', '-', object, '--'];
  const { exitCode, stdout, stderr } = await git.attempt(args, { input });
  if (exitCode !== 0 && exitCode !== 1) throw new Error(`git grep failed: ${stderr}`);
  return suspects.filter(({ value }) => stdout.includes(value));
}

function inBatches<Item>(items: Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}

function lineOf(content: string, value: string): number {
  return content.slice(0, content.indexOf(value)).split('\n').length;
}
