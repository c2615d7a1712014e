import { displayPath } from '@repoyoke/core';
import type { CheckRequest, CountedChange, Git, RevertOutcome, RevertRequest, TreeChange } from '@repoyoke/core';
import { countChanges, listSome, plural, readBlobs } from '@repoyoke/core/helpers';
import { lostTests } from './lost-tests.ts';
import type { Loss } from './lost-tests.ts';
import { isTestFile, isTestSettings, mayHoldTests } from './syntax.ts';

/** The tests' own files come first. */
const MOST_FILES = 5000;

export async function check(request: CheckRequest): Promise<void> {
  const { repo, changes, tree, roundStart } = request;
  for (const loss of await lossesIn(repo.git, changes))
    request.note({ rawPath: loss.rawPath, message: describe(loss) });
  for (const { rawPath } of changes.filter((change) => isTestSettings(change.rawPath)))
    request.note({ rawPath, message: 'Changes the settings that decide which tests run' });

  const ofBase = await takenInSinceRound(request);
  if (!roundStart) return;
  const excused = new Set(
    ofBase.flatMap(({ rawPath, deleted, skipped }) => [...deleted, ...skipped].map((name) => rawPath + name)),
  );
  for (const { rawPath, ...loss } of await lossesIn(repo.git, await countChanges(repo.git, roundStart, tree!))) {
    const isOwn = (name: string): boolean => !excused.has(rawPath + name);
    const own = { rawPath, deleted: loss.deleted.filter(isOwn), skipped: loss.skipped.filter(isOwn) };
    if (own.deleted.length + own.skipped.length === 0) continue;
    request.report({ rawPath, message: `${describe(own)}, in a retry that nobody watched`, reason: roundStart });
  }
}

/** The base's version would also undo what the task did to the file before the retry. */
export async function revert({ repo, finding }: RevertRequest): Promise<RevertOutcome> {
  await repo.git.bytes(['restore', `--source=${finding.reason}`, '--pathspec-from-file=-', '--pathspec-file-nul'], {
    input: Buffer.from(finding.rawPath!, 'latin1'),
  });
  return { reverted: true, message: 'The file is back as it was before the retry' };
}

/** A retry that resolves a conflict takes the integration branch in, with the tests that others have deleted there. */
async function takenInSinceRound({ task, repo, from, roundStart }: CheckRequest): Promise<Loss[]> {
  const baseBeforeRound = task.storage<string>(`guard-tests.${repo.name}.base`);
  const earlier = baseBeforeRound.read();
  if (roundStart) return lossesIn(repo.git, await countChanges(repo.git, earlier ?? from, from));
  if (earlier !== from) baseBeforeRound.write(from);
  return [];
}

async function lossesIn(git: Git, changes: readonly CountedChange[]): Promise<Loss[]> {
  const isOfTests = ({ rawPath }: TreeChange): number => Number(isTestFile(rawPath));
  const files = changes
    .filter(({ added }) => added !== null)
    .filter(
      ({ rawPath, before, after }) =>
        mayHoldTests(rawPath) && [before, after].every((entry) => !entry || entry.mode.startsWith('100')),
    )
    .toSorted((a, b) => isOfTests(b) - isOfTests(a))
    .slice(0, MOST_FILES);
  if (!files.some(({ before }) => before)) return [];
  const blobs = await readBlobs(
    git,
    files.flatMap(({ before, after }) => [before?.id ?? [], after?.id ?? []].flat()),
  );
  const textOf = (entry: TreeChange['before']): string => (entry ? blobs.get(entry.id)!.toString() : '');
  return lostTests(
    files.map(({ rawPath, before, after }) => ({ rawPath, before: textOf(before), after: textOf(after) })),
  );
}

function describe({ rawPath, deleted, skipped }: Loss): string {
  const whole = displayPath(rawPath);
  const part = (verb: string, names: string[]): string[] => {
    if (names.length === 0) return [];
    if (names.includes('')) return [`${verb} the tests of ${whole.slice(whole.lastIndexOf('/') + 1)}`];
    return [`${verb} ${plural(names.length, 'test')}: ${listSome(names.map((name) => `"${name}"`))}`];
  };
  return [...part('Deletes', deleted), ...part('Skips', skipped)].join('. ');
}
