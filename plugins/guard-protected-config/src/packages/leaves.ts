/** One value of a data file, with the keys that lead to it. Places in lists are left out. */
export interface Leaf {
  keys: string[];
  value: string;
}

export type Syntax = 'json' | 'yaml' | 'toml';

/** YAML's aliases can make a small file endless. */
const MOST_LEAVES = 2_000_000;

/** Read by a real parser, so that no escape hides anything. It throws on a file that is not valid. */
export async function leavesOf(text: string, syntax: Syntax): Promise<Leaf[]> {
  const leaves: Leaf[] = [];
  const visit = (data: unknown, keys: string[]): void => {
    if (leaves.length > MOST_LEAVES) throw new Error('It holds too many values.');
    const entries =
      typeof data === 'object' && data !== null && !(data instanceof Date) ? Object.entries(data) : undefined;
    if (!entries?.length) leaves.push({ keys, value: entries ? '' : String(data) });
    for (const [key, inner] of entries ?? []) visit(inner, Array.isArray(data) ? keys : [...keys, key]);
  };
  if (text.trim() !== '') visit(await parse(text, syntax), []);
  return leaves;
}

async function parse(text: string, syntax: Syntax): Promise<unknown> {
  if (syntax === 'json') return JSON.parse(text);
  if (syntax === 'toml') return (await import('smol-toml')).parse(text);
  const { loadAll } = await import('js-yaml');
  // Bun's lockfile is JSON with trailing commas, which is YAML too. pnpm's can hold two documents.
  return loadAll(text);
}
