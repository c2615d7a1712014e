import { stripVTControlCharacters } from 'node:util';

const HIDDEN = '[redacted]';
const SECRET_NAME =
  /token|secret|passw(or)?d|passphrase|credential|private.?key|authorization|(^|_|api|access)key($|_)|(^|_)(auth|pass|pat)$/i;
/** Such a name says where a secret is, not what. */
const PLACE_NAME = /_(file|path|dir)$/i;
const SHORTEST_SECRET = 8;
/** `name=value`, `name: value`, `"name": "value"` and `--name value`, as arguments and headers have them. */
const NAMED_VALUE =
  /(?<![\w-])(?:([\w-]{1,80})["']?\s*[:=]|(--[\w-]{1,80})\s)(?=\s*["']?(?:(?:bearer|basic|token) +)?([^\s"',;}$-][^\s"',;}]*))/gi;
/** Such as `postgres`. Hiding it everywhere would wreck commit messages and file names. */
const PLAIN_WORD = /^[a-z]{1,12}$/;
const URL_CREDENTIALS = /(:\/\/)[^\s/?#"']{1,2000}@/g;
const URL_PARAMETER = /([?&][\w-]{0,40}(?:token|secret|password|key|signature|sig)=)[^\s&#"']+/gi;
const WELL_KNOWN_TOKEN =
  /\b(?:gh[pousr]_|github_pat_|glpat-|npm_(?=[A-Za-z0-9]{36})|sk-(?:ant|proj)-|xox[abprs]-)[\w-]{20,}|\bAKIA[0-9A-Z]{16}\b/g;

export function hideUrlCredentials(text: string): string {
  return text.replace(URL_CREDENTIALS, `$1${HIDDEN}@`).replace(URL_PARAMETER, `$1${HIDDEN}`);
}

/** The values under secret-sounding names, and the passwords in URLs, at any depth. */
export function secretsIn(value: unknown, name = ''): string[] {
  if (Array.isArray(value)) return [...value.flatMap((item) => secretsIn(item, name)), ...secretsIn(value.join(' '))];
  if (typeof value === 'object' && value !== null)
    return Object.entries(value).flatMap(([key, inner]) => secretsIn(inner, key));
  if (typeof value !== 'string') return [];
  const password = /:\/\/[^\s/:]*:([^\s/]+)@/.exec(value)?.[1] ?? '';
  const inside = Array.from(value.matchAll(NAMED_VALUE), ([, key, flag, text]) => [key ?? flag!, text!] as const);
  const named = [[name, value] as const, ...inside].filter(([key]) => isSecretName(key.replaceAll('-', '_')));
  return [password, ...named.map(([, text]) => text)].filter((secret) => secret.length >= SHORTEST_SECRET);
}

function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name) && !PLACE_NAME.test(name);
}

export function redact(text: string, secrets: readonly string[]): string {
  // A colour code inside a secret would hide it here, and be stripped later.
  const plain = stripVTControlCharacters(text);
  const hidden = hideSecrets(plain, secrets);
  return hidden === plain && plain !== text ? hideSecrets(text, secrets) : hidden;
}

function hideSecrets(text: string, secrets: readonly string[]): string {
  // A diff puts a sign before every line, so a secret of several lines is also hidden line by line.
  const pieces = secrets.flatMap((secret) => [secret, ...secret.split(/\r?\n/)]);
  const known = pieces.filter((piece) => piece.length >= SHORTEST_SECRET);
  const pairs = known.filter((piece) => !PLAIN_WORD.test(piece)).map((piece): [string, string] => [piece, HIDDEN]);
  const hidden = known.filter((piece) => PLAIN_WORD.test(piece)).reduce(hideAsValue, replaceEach(text, pairs));
  return hideUrlCredentials(hidden).replace(WELL_KNOWN_TOKEN, HIDDEN);
}

/** Where a word stands alone on a line, in quotes, or last after `=`, `: ` or a flag. */
function hideAsValue(text: string, word: string): string {
  const asValue = `(?<=^[+-]?|: )${word}$|(?<=["'])${word}(?=["'])|(?<==|\\s--?[\\w-]{1,40} )${word}(?![\\w./-])`;
  return text.includes(word) ? text.replaceAll(new RegExp(asValue, 'gm'), HIDDEN) : text;
}

/** Longest first, so that a text which holds another is replaced whole. */
export function replaceEach(text: string, pairs: [from: string, to: string][]): string {
  const ordered = pairs.toSorted(([a], [b]) => b.length - a.length);
  return ordered.reduce((result, [from, to]) => result.replaceAll(from, () => to), text);
}

/** A copy of JSON data with every string passed through `change`. */
export function mapStrings<Value>(value: Value, change: (text: string) => string): Value {
  return JSON.parse(JSON.stringify(value), (_key, inner: unknown) =>
    typeof inner === 'string' ? change(inner) : inner,
  );
}
