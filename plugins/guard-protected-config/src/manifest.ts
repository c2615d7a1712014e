import type { CountedChange, Git, TreeEntry } from '@repoyoke/core';
import { isObject, listSome } from '@repoyoke/core/helpers';
import { nameOf } from './policy.ts';

type Json = Record<string, unknown>;

const MOST_KEYS = 8;

/** The keys of a `package.json` that changed, to end a finding's message. Values are left out: one may be a secret. */
export async function describeManifest(git: Git, { rawPath, before, after, added }: CountedChange): Promise<string> {
  if (nameOf(rawPath).toLowerCase() !== 'package.json' || !after || added === null) return '';
  const [old, now] = await Promise.all([before ? read(git, before) : ({} as Json), read(git, after)]);
  if (!now) return ': it is not a JSON object';
  if (!old) return '';
  // Shortened section by section, so that many dependencies cannot push a script out of sight.
  const sections = changedKeys(old, now).map((key) => {
    const [from = {}, to = {}] = [old[key], now[key]];
    const inner =
      isObject(from) && isObject(to) ? changedKeys(from, to).map((name) => `${key}.${describe(from, to, name)}`) : [];
    return inner.length > 0 ? listSome(inner, MOST_KEYS) : describe(old, now, key);
  });
  if (sections.length === 0) return before ? ': no key differs, only layout or file mode' : '';
  return `: ${sections.join(', ')}`;
}

function changedKeys(from: Json, to: Json): string[] {
  // Order counts: `exports` is read from top to bottom.
  return Object.keys({ ...from, ...to }).filter((key) => JSON.stringify(from[key]) !== JSON.stringify(to[key]));
}

function describe(from: Json, to: Json, key: string): string {
  return `${key} ${Object.hasOwn(from, key) ? (Object.hasOwn(to, key) ? 'changed' : 'removed') : 'added'}`;
}

async function read(git: Git, { id }: TreeEntry): Promise<Json | undefined> {
  const { stdout } = await git.attempt(['cat-file', 'blob', id]);
  try {
    const value: unknown = JSON.parse(new TextDecoder().decode(stdout));
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
