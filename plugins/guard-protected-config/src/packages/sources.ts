import { posix } from 'node:path';
import { withoutRequirements } from './dependencies.ts';
import { leavesOf } from './leaves.ts';
import type { Leaf, Syntax } from './leaves.ts';
import { originOf } from './registries.ts';

/** Where a lockfile has a package come from, other than a folder of the repo. */
export interface Source {
  address: string;
  /** Set when the address is one of a registry, or of a file as a registry serves it. */
  origin?: string;
}

const SYNTAX: [name: RegExp, syntax: Syntax][] = [
  [/^(package-lock\.json|npm-shrinkwrap\.json|pipfile\.lock|deno\.lock)$/, 'json'],
  [/^(pnpm-lock\.yaml|bun\.lock)$/, 'yaml'],
  [/^(uv|poetry|pdm|cargo)\.lock$|^pylock\./, 'toml'],
];
/** These hold names, versions and hashes, and no address. */
const NO_SOURCES = /\.sum$|\.lockfile$/;
/** What a lockfile only repeats about a package. */
const DESCRIBES = /(^|>)(funding(>url)?|deprecated|description|summary|licenses?(>url)?)$/;
const ADDRESS = /(?:[a-z][a-z+]*:\/\/|\b(?:github|gitlab|bitbucket|gist|exec):|\bgit@)[^\s"'(),]+/gi;
const LOCAL = /\b(?:file|link|portal):([^\s"'(),:]+)/g;
const LOCAL_KEY = /^(resolved|path|directory|editable|virtual|tarball|url|remote)$/;
const SERVED_BY_REGISTRY = /^https?:\/\/[^?#]+\/(-\/[^?#]+\.tgz|packages\/[^?#]+\.(whl|tar\.gz|zip))([?#].*)?$/;
const GIT = /^git\+|\.git\b|\/(archive|tar\.gz|tarball|releases\/download|raw)\//;

/** Undefined for a kind of lockfile, or a file, that cannot be read here. */
export async function sourcesIn(path: string, text: string): Promise<Source[] | undefined> {
  const name = posix.basename(path).toLowerCase();
  if (NO_SOURCES.test(name)) return [];
  if (name.endsWith('.txt')) return withoutRequirements(text).map((address) => ({ address }));
  const leaves = await readLeaves(name, text).catch(() => undefined);
  return leaves
    ?.filter(({ keys }) => !DESCRIBES.test(keys.join('>')))
    .flatMap((leaf) => [...addressesIn(leaf), ...pathsOutside(leaf, posix.dirname(path))]);
}

async function readLeaves(name: string, text: string): Promise<Leaf[] | undefined> {
  const isYarn = name === 'yarn.lock';
  const syntax = isYarn && /^__metadata:/m.test(text) ? 'yaml' : SYNTAX.find(([names]) => names.test(name))?.[1];
  if (syntax) return leavesOf(text, syntax);
  if (isYarn) return linesOfYarn(text);
  return /^gem(file|s)\.lock(ed)?$/.test(name) ? remotesOfBundler(text) : undefined;
}

/** Yarn 1 writes `key "value"`, with JSON's escapes. */
function linesOfYarn(text: string): Leaf[] {
  return Array.from(text.matchAll(/^ +("[^"]*"|[^\s:]+):? +(.+)/gm), ([, key, value]) => ({
    keys: [key!.replaceAll('"', '')],
    value: value!.startsWith('"') ? JSON.parse(value!) : value!,
  }));
}

function remotesOfBundler(text: string): Leaf[] {
  return text.split(/^(?=\S)/m).flatMap((section) =>
    Array.from(section.matchAll(/^ +remote: *(.+)/gm), ([, value]) => ({
      keys: [section.startsWith('GEM') ? 'registry' : 'remote'],
      value: value!,
    })),
  );
}

function addressesIn({ keys, value }: Leaf): Source[] {
  const namesRegistry = /(^|>)(registry|index|sources>url)$/.test(keys.join('>')) || /^(registry|sparse)\+/.test(value);
  // Yarn 2 and later keep a tarball's address percent-encoded in the resolution.
  const text = `${keys.at(-1)} ${value.replaceAll(/%3A/gi, ':').replaceAll(/%2F/gi, '/')}`;
  return (text.match(ADDRESS) ?? []).map((found) => {
    const address = found.replace(/^(registry|sparse)\+/, '');
    const isOfRegistry = namesRegistry || (SERVED_BY_REGISTRY.test(address) && !GIT.test(address));
    return { address, origin: isOfRegistry && URL.canParse(address) ? originOf(address) : undefined };
  });
}

function pathsOutside({ keys, value }: Leaf, folder: string): Source[] {
  const paths = Array.from(value.matchAll(LOCAL), ([, path]) => path!);
  if (LOCAL_KEY.test(keys.at(-1) ?? '') && !value.includes(':')) paths.push(value);
  // A workspace's package names its links from its own folder.
  const owner =
    /^(importers|packages|workspaces)$/.test(keys[0] ?? '') && keys[2]?.endsWith('ependencies') ? keys[1]! : '';
  const isOutside = (path: string): boolean =>
    /^[/~]/.test(path) || `${posix.join(folder, owner, path)}/`.startsWith('../');
  return paths.filter(isOutside).map((address) => ({ address }));
}
