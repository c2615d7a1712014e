import { isRepoyokeError } from '../errors.ts';
import { parseJson } from '../support/json.ts';
import { MEGABYTE, readUserFile, refuseLargerThan, syntaxError } from './data-file.ts';

/**
 * Reads JSON or YAML by the file's ending. Undefined for an empty file. With `asTyped`, YAML has no numbers, dates or
 * booleans, so that `007` and `1.10` stay what they are.
 */
export async function readDataFile(file: string, megabytes: number, { asTyped = false } = {}): Promise<unknown> {
  const text = readUserFile(file, megabytes);
  try {
    if (/\.json$/i.test(file)) return parseJson(text);
    const { default: yaml } = await import('js-yaml');
    const schema = asTyped ? yaml.FAILSAFE_SCHEMA.extend({ implicit: [yaml.types.null, yaml.types.merge] }) : undefined;
    const data = yaml.load(text, schema && { schema });
    refuseLargerThan(megabytes, expandedSize(data, megabytes * MEGABYTE), `${file}, with its aliases written out,`);
    return data ?? undefined;
  } catch (error) {
    throw isRepoyokeError(error) ? error : syntaxError(file, error);
  }
}

/** An alias is parsed as one shared value, but costs its whole size to everything that walks the data. */
function expandedSize(data: unknown, limit: number): number {
  let size = 0;
  for (const pending = [data]; pending.length > 0 && size <= limit;) {
    const value = pending.pop();
    if (typeof value === 'string') size += value.length;
    if (typeof value !== 'object' || value === null) continue;
    for (const inner of Array.isArray(value) ? value : Object.entries(value).flat()) {
      pending.push(inner);
      size++;
    }
  }
  return size;
}
