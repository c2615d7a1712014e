import picomatch from 'picomatch';

export type Matcher = (path: string) => boolean;

// `s`, because a name may hold a newline.
const OPTIONS = { dot: true, nonegate: true, flags: 'is' };

/** Matches the paths that a glob names, and all below them. */
export function covering(globs: readonly string[]): Matcher {
  return matching(globs.flatMap((glob) => [glob, `${glob}/**`]));
}

/** Matches the folders that lie on the way to what a glob names: `a/b/c` gives `a` and `a/b`. */
export function leadingTo(globs: readonly string[]): Matcher {
  const parents = globs.flatMap((glob) => {
    const { parts = [] } = picomatch.scan(glob, { parts: true });
    return parts.slice(0, -1).flatMap((part, at) => (part === '**' ? [] : [parts.slice(0, at + 1).join('/')]));
  });
  return matching([...new Set(parents)]);
}

export function literal(path: string): string {
  return path.replace(/[\\*?[\]{}()!+@|]/g, '\\$&');
}

/**
 * Compiling a hundred globs costs more than a whole check, so each is compiled only when a path holds its longest run
 * of plain characters.
 */
export function matching(globs: readonly string[]): Matcher {
  const tests = globs.map(fold).map((glob) => {
    const runs = glob.replace(/[[{(|].*/s, '').match(/[\w.-]+/g) ?? [];
    const clue = glob.includes('|') ? '' : runs.reduce((a, b) => (b.length > a.length ? b : a), '');
    let pattern: RegExp | undefined;
    return (path: string) => path.includes(clue) && (pattern ??= picomatch.makeRe(glob, OPTIONS)).test(path);
  });
  return (path) => {
    const folded = fold(path);
    return tests.some((test) => test(folded));
  };
}

/** File systems that ignore case also take a composed letter and its parts for the same. */
function fold(text: string): string {
  return text.normalize('NFKC').toLowerCase();
}
