import { stripVTControlCharacters } from 'node:util';
import type { Secret } from '../contract/task.ts';
import { isSecretName, looksRandom, piecesOf } from './known-secrets.ts';
import { findShapes } from './secret-shapes.ts';

const HIDDEN = '[redacted]';
/** Such as `postgres`. Hiding it everywhere would wreck commit messages and file names. */
const PLAIN_WORD = /^[a-z]{1,12}$/;
const URL_CREDENTIALS = /(:\/\/)[^\s/?#"']{1,2000}@/g;
const URL_PARAMETER = /([?&][\w-]{0,40}(?:token|secret|password|key|signature|sig)=)[^\s&#"']+/gi;
/** The start of a token is enough here, since one that was cut or mistyped still gives most of it away. */
const TOKEN_START =
  /\b(?:gh[pousr]_|github_pat_|glpat-|sk-(?:ant|proj)-|[rs]k_(?:live|test)_|eyJ[\w-]+\.eyJ)[\w.-]{19,}[\w-]/g;
const PRIVATE_KEY =
  /(?<=-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----)(?:[\s\w+/=:,\\-]{1,20000}?(?=-----END)|(?:\s+[\w+/=]{40,})+)/g;
/** A name, what joins it to its value, and that value in quotes or bare. */
const ASSIGNMENT =
  /(?<![\w-])([\w-]{1,80})(["']?(?: ?[:=] ?| is | )(?:(?:[Bb]earer|Basic) )?)(?=(?:(["'])([^\n]{1,500}?)\3|([^\s"'`]{1,2000})))/g;
const NO_VALUE = /^(?:[$[{<%*=]|(?:\d{1,7}|true|false|null|none|undefined)$)|\$[({]/i;
/** Such as `key` or `SORT_KEY`, but not `API_KEY`. */
const ANY_KEY = /^(?!.*(?:api|access|private|secret|signing|encryption|master)).*key/i;
const CODE = /[([{]|^[a-z_]+\.[a-z_.]+$/i;

export function hideUrlCredentials(text: string): string {
  return text.replace(URL_CREDENTIALS, `$1${HIDDEN}@`).replace(URL_PARAMETER, `$1${HIDDEN}`);
}

/** Hides the given secrets, credentials in URLs, well-known tokens and keys, and values under secret-sounding names. */
export function redact(text: string, secrets: readonly Secret[]): string {
  // A colour code inside a secret would hide it here, and be stripped later.
  const plain = stripVTControlCharacters(text);
  const hidden = hideSecrets(plain, secrets);
  return hidden === plain && plain !== text ? hideSecrets(text, secrets) : hidden;
}

/** The values that a text gives to secret-sounding names, with their places. */
export function assignedSecrets(text: string): (Secret & { start: number })[] {
  return Array.from(text.matchAll(ASSIGNMENT)).flatMap(({ index, 0: head, 1: name, 2: joint, 4: quoted, 5: bare }) => {
    if (!isSecretName(name!)) return [];
    const value = quoted ?? bare!.replace(/[.,;:)\]}\\]+$/, '');
    if (value === '' || NO_VALUE.test(value) || (joint === ' ' && !name!.startsWith('--'))) return [];
    // In code and prose, `token: string` and `key=name` are everywhere. Only a shell's spelling is taken at its word.
    const isSetting = joint === '=' && !ANY_KEY.test(name!);
    const isLiteral = quoted !== undefined || !(CODE.test(value) || /^[a-z_]+[,)]/.test(bare!));
    const isSecret = looksRandom(value) || (isSetting && isLiteral && value !== name);
    return isSecret ? [{ name: name!, value, start: index + head.length + (quoted ? 1 : 0) }] : [];
  });
}

function hideSecrets(text: string, secrets: readonly Secret[]): string {
  const known = secrets.flatMap(piecesOf).filter((piece) => text.includes(piece));
  const pairs = known.filter((piece) => !PLAIN_WORD.test(piece)).map((piece): [string, string] => [piece, HIDDEN]);
  const withoutKnown = known.filter((piece) => PLAIN_WORD.test(piece)).reduce(hideAsValue, replaceEach(text, pairs));
  const rest = hideUrlCredentials(withoutKnown)
    .replace(TOKEN_START, HIDDEN)
    .replace(PRIVATE_KEY, (body) => body.replace(/[^\s+-]\S*/g, HIDDEN));
  const assigned = assignedSecrets(rest).map(({ start, value }) => ({ start, end: start + value.length }));
  return hidePlaces(rest, [...assigned, ...findShapes(rest)]);
}

function hidePlaces(text: string, places: { start: number; end: number }[]): string {
  let [result, done] = ['', 0];
  for (const { start, end } of places.toSorted((a, b) => a.start - b.start)) {
    if (start >= done) result += text.slice(done, start) + HIDDEN;
    done = Math.max(done, end);
  }
  return result + text.slice(done);
}

/** Where a word stands alone on a line, in quotes, or last after `=`, `: ` or a flag. */
function hideAsValue(text: string, word: string): string {
  const asValue = `(?<=^[+-]?|: )${word}$|(?<=["'])${word}(?=["'])|(?<==|\\s--?[\\w-]{1,40} )${word}(?![\\w./-])`;
  return text.replaceAll(new RegExp(asValue, 'gm'), HIDDEN);
}

/** Longest first, so that a text which holds another is replaced whole. */
export function replaceEach(text: string, pairs: [from: string, to: string][]): string {
  const ordered = pairs.toSorted(([a], [b]) => b.length - a.length);
  return ordered.reduce((result, [from, to]) => result.replaceAll(from, () => to), text);
}

/** A copy of JSON data with every string passed through `change`. */
export function mapStrings<Value>(value: Value, change: (text: string, key: string) => string): Value {
  return JSON.parse(JSON.stringify(value), (key, inner: unknown) =>
    typeof inner === 'string' ? change(inner, key) : inner,
  );
}
