import { countSkips, isFocused, isTestFile, testsIn } from './syntax.ts';
import type { Test } from './syntax.ts';

export interface ChangedFile {
  rawPath: string;
  /** Empty where there is no file. */
  before: string;
  after: string;
}

/** The tests of one file that no longer run, by name. An empty name stands for the whole file. */
export interface Loss {
  rawPath: string;
  deleted: string[];
  skipped: string[];
}

interface Placed extends Test {
  rawPath: string;
}

/** Of their words, for one test to count as another under a new name. */
const LEAST_SHARED = 0.7;
/** Each gone test is compared with each new one. */
const MOST_NEW_TESTS = 500;

/** A test that moved to another of the files, or was only renamed, is not lost. */
export function lostTests(files: ChangedFile[]): Loss[] {
  const read = (rawPath: string, content: string): Placed[] => testsIn(content).map((test) => ({ ...test, rawPath }));
  const sides = files.map(({ rawPath, before, after }) => ({
    rawPath,
    old: read(rawPath, before),
    now: read(rawPath, after),
  }));
  const successors = pairUp(
    sides.flatMap(({ old }) => old),
    sides.flatMap(({ now }) => now),
  );

  const losses = sides.map(({ rawPath, old, now }, at): Loss => {
    const deleted = old.filter((test) => !test.isGroup && !successors.has(test)).map(({ name }) => name);
    const skipped = old.filter((test) => countSkips(successors.get(test)?.text ?? '') > countSkips(test.text));
    const names = files[at]!.before === '' ? [] : skipped.map(({ name }) => name);
    if (old.length > 1 && isFocused(now) && !isFocused(old)) names.push('');
    if (old.length === 1 && isTestFile(rawPath) && hasCode(old) && !hasCode(now) && !hasMoved(files[at]!, files))
      deleted.push('');
    return { rawPath, deleted, skipped: names };
  });
  return losses.filter(({ deleted, skipped }) => deleted.length + skipped.length > 0);
}

/** Finds each old test among the new: in its file, then by its name anywhere, then by its text. */
function pairUp(old: Placed[], now: Placed[]): Map<Placed, Placed> {
  const successors = new Map<Placed, Placed>();
  const free = new Set(now);
  const take = (test: Placed, successor: Placed | undefined): void => {
    if (successor && free.delete(successor)) successors.set(test, successor);
  };
  const keys = [({ rawPath, name }: Placed) => `${rawPath}\0${name}`, ({ rawPath, name }: Placed) => name || rawPath];
  for (const keyOf of keys) {
    const byKey = new Map<string, Placed[]>();
    for (const test of free) byKey.set(keyOf(test), [...(byKey.get(keyOf(test)) ?? []), test]);
    for (const test of old) if (!successors.has(test)) take(test, byKey.get(keyOf(test))?.shift());
  }

  const fresh = [...free]
    .filter(({ name }) => name)
    .slice(0, MOST_NEW_TESTS)
    .map((test) => ({ test, words: wordsOf(test) }));
  for (const test of old.filter((candidate) => candidate.name && !successors.has(candidate))) {
    const words = wordsOf(test);
    const isRenamed = (other: (typeof fresh)[number]): boolean =>
      free.has(other.test) && other.test.isGroup === test.isGroup && shared(words, other.words) >= LEAST_SHARED;
    take(test, fresh.find(isRenamed)?.test);
  }
  return successors;
}

function wordsOf({ name, text }: Test): Set<string> {
  return new Set(text.replace(name, '').match(/\w+/g));
}

function shared(a: Set<string>, b: Set<string>): number {
  return [...a].filter((word) => b.has(word)).length / Math.max(a.size, b.size, 1);
}

function hasCode(tests: Test[]): boolean {
  return tests.some(({ text }) => text.trim() !== '');
}

/** For a file in which no test could be told apart. */
function hasMoved({ rawPath, before }: ChangedFile, files: ChangedFile[]): boolean {
  const stem = (path: string): string => path.replace(/^.*\/|\.\w+$/g, '');
  const added = files.filter((file) => file.before === '' && file.after !== '' && isTestFile(file.rawPath));
  return added.some((file) => file.after === before || stem(file.rawPath) === stem(rawPath));
}
