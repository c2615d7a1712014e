const HIDDEN = '[redacted]';
const SECRET_NAME =
  /token|secret|passw(or)?d|passphrase|credential|private|authorization|(^|_|api|access)key($|_)|(^|_)(auth|pass|pat)$/i;
const SHORTEST_SECRET = 8;
const URL_CREDENTIALS = /(:\/\/)[^\s/?#"']{1,2000}@/g;
const URL_PARAMETER = /([?&][\w-]{0,40}(?:token|secret|password|key|signature|sig)=)[^\s&#"']+/gi;
const WELL_KNOWN_TOKEN =
  /\b(?:gh[pousr]_|github_pat_|glpat-|npm_(?=[A-Za-z0-9]{36})|sk-(?:ant|proj)-|xox[abprs]-)[\w-]{20,}|\bAKIA[0-9A-Z]{16}\b/g;

export function hideUrlCredentials(text: string): string {
  return text.replace(URL_CREDENTIALS, `$1${HIDDEN}@`).replace(URL_PARAMETER, `$1${HIDDEN}`);
}

/** The values under secret-sounding names, and the passwords in URLs, at any depth. */
export function secretsIn(value: unknown, name = ''): string[] {
  if (typeof value === 'object' && value !== null) {
    return Object.entries(value).flatMap(([key, inner]) => secretsIn(inner, Array.isArray(value) ? name : key));
  }
  if (typeof value !== 'string') return [];
  const password = /:\/\/[^\s/:]*:([^\s/]+)@/.exec(value)?.[1] ?? '';
  // An argument such as `--api-key=…` carries its own name.
  const [, flag = '', flagValue = ''] = /^--?([\w-]+)=(.+)$/s.exec(value) ?? [];
  const named = [SECRET_NAME.test(name) ? value : '', SECRET_NAME.test(flag.replaceAll('-', '_')) ? flagValue : ''];
  return [password, ...named].filter((secret) => secret.length >= SHORTEST_SECRET);
}

export function redact(text: string, secrets: readonly string[]): string {
  // A diff puts a sign before every line, so a secret of several lines is also hidden line by line.
  const pieces = secrets.flatMap((secret) => [secret, ...secret.split(/\r?\n/)]);
  const known = pieces
    .filter((piece) => piece.length >= SHORTEST_SECRET)
    .map((piece): [string, string] => [piece, HIDDEN]);
  return hideUrlCredentials(replaceEach(text, known)).replace(WELL_KNOWN_TOKEN, HIDDEN);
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
