import { parseEnv } from 'node:util';
import type { Secret } from '../contract/task.ts';
import { findShapes } from './secret-shapes.ts';

export const SHORTEST_SECRET = 8;

const SECRET_NAME =
  /token(?!iz)|secret|passw(or)?d|passphrase|credential|private.?key|authorization|(^|_|api|access)key($|_)|(^|_)(auth|(smtp|ssh)?pass|pat)$|_pwd$|auth_?ident|^(bw|op)_session/i;
/** Such a name says where a secret is or how it is used, or is that of a key which anyone may see. */
const HARMLESS_NAME = /_(file|path|dir|ur[il]|endpoint|name|type)$|(^|_)publi(c|shable)_|^git_config_key_/i;
const PATH = /^(~|\.{0,2})(\/[a-z.][\w.-]*){2,}$/;
/** `name=value`, `name: value`, `"name": "value"` and `--name value`, as arguments, headers and `.netrc` have them. */
const NAMED_VALUE =
  /(?<![\w-])(?:([\w-]{1,80})["']?\s*[:=]|(--[\w-]{1,80}|(?<=login \S{1,80}\s{1,9})password)\s)(?=[ \t]*["']?(?:(?:bearer|basic|token) +)?([^\s"',;}$-][^\s"',;}]*))/gi;
/** Such as `process.env.TOKEN` or `getenv("TOKEN")`, in settings that are a program. */
const LOOKUP = /^[a-z_]+[.([]\D*$/i;
const URL_PASSWORD = /:\/\/[^\s/:]*:([^\s/]+)@/g;

export function isSecretName(name: string): boolean {
  const words = name.replaceAll('-', '_');
  return SECRET_NAME.test(words) && !HARMLESS_NAME.test(words);
}

/** Letters and digits together, and none of the marks of code: what tells a secret from a word, a number or a call. */
export function looksRandom(text: string): boolean {
  return text.length >= SHORTEST_SECRET && /\d/.test(text) && /[a-z]/i.test(text) && !/[()[\]{}<>]|^\$/.test(text);
}

/** The values under secret-sounding names, the passwords in URLs and the well-known tokens, at any depth. */
export function secretsIn(data: unknown, name = ''): Secret[] {
  if (Array.isArray(data)) return [...data.flatMap((item) => secretsIn(item, name)), ...secretsIn(data.join(' '))];
  if (typeof data === 'object' && data !== null)
    return Object.entries(data).flatMap(([key, inner]) => secretsIn(inner, key));
  if (typeof data !== 'string') return [];
  const inside = Array.from(data.matchAll(NAMED_VALUE), ([, key, flag, value]) => ({
    name: key ?? flag!,
    value: value!,
  }));
  return [
    ...[{ name, value: data }, ...inside].filter((secret) => isSecretName(secret.name) && !PATH.test(secret.value)),
    ...Array.from(data.matchAll(URL_PASSWORD), ([, value]) => ({ name, value: value! })),
    ...findShapes(data).map(({ start, end }) => ({ name, value: data.slice(start, end) })),
  ].filter(({ value }) => value.length >= SHORTEST_SECRET);
}

/** `secretsIn`, for a file of settings in any syntax, or one that is nothing but a key. Comments count too. */
export function secretsInFile(content: string): Secret[] {
  const whole = content.trim();
  if (/^[\w+/-]{16,}=*$/.test(whole)) return [{ name: '', value: whole }];
  const assignments = Object.entries(parseEnv(content)).filter(([name]) => /^\w+$/.test(name));
  return [...secretsIn(Object.fromEntries(assignments)), ...secretsIn(content)].filter(
    ({ value }) => !LOOKUP.test(value),
  );
}

/** A diff puts a sign before every line, so a secret of several lines is also looked for line by line. */
export function piecesOf({ value }: Secret): string[] {
  const lines = value.split(/\r?\n|\\n/);
  const telling = lines.length > 1 ? lines.map((line) => line.trim()).filter((line) => /^[^\s-]\S+$/.test(line)) : [];
  return [value, ...telling].filter((piece) => piece.length >= SHORTEST_SECRET);
}
