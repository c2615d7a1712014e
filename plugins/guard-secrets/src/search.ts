import type { Secret } from '@repoyoke/core';
import { findShapes, looksRandom, piecesOf } from '@repoyoke/core/helpers';

/** A text that must not land. */
export interface Suspect {
  value: string;
  /** For the finding. It never holds the value. */
  what: string;
}

/** Where private keys and logins are made for the purpose. A token still counts there: real ones get pasted into tests. */
const SAMPLE_PATH =
  /(^|[/._-])(tests?|testdata|testing|specs?|e2e|fixtures?|mocks?|examples?|samples?|demos?|docs?)([/._-]|$)|\.(mdx?|rst)$/i;
const STAND_IN =
  /example|placeholder|dummy|fake|sample|redacted|change.?(me|this)|replace.?me|your|xxxx|\*\*\*|\.\.\./i;
const FILLED_IN_LATER = /^[<[{%$].*[>\]}%]$|^\$\w+$|\$\{/;
/** Words that a value is made of when it only fills a required setting. */
const FILLER =
  /^(?:[-_.!\d]|test(?:ing)?|dev(?:elopment)?|local|my|super|top|not|a|insecure|default|secret|pass(?:word)?|token|key|api|jwt|admin|root|user)+$/i;
const LOGIN_IN_URL = /\b[a-z][a-z\d+]{1,20}:\/\/[^\s/:@"']{0,100}:([^\s/@"'\\]{10,200})@([\w.-]+)/g;
/** No login to these is worth anything elsewhere. A name without a dot is a container's. */
const PRIVATE_HOST = /^[^.]*$|^127\.|(^|\.)(localhost|local|test|example(\.\w+)?)$/i;

/** The parts of the known secrets that are worth looking for. */
export function suspectsAmong(secrets: readonly Secret[]): Suspect[] {
  return secrets
    .filter(({ value }) => value.includes('\n') || !isStandIn(value))
    .flatMap((secret) =>
      piecesOf(secret)
        .filter((value) => !value.includes('\n'))
        .map((value) => ({ value, what: `the value of ${secret.name || 'a secret setting'}` })),
    );
}

/** The known secrets that a file holds, and the tokens, keys and logins that look real. */
export function search(path: string, content: string, known: readonly Suspect[]): Suspect[] {
  const isSample = SAMPLE_PATH.test(path);
  const shapes = findShapes(content).flatMap(({ kind, start, end }): Suspect[] => {
    const value = content.slice(start, end);
    if (kind !== 'privatekey') return looksIssued(value) ? [{ value, what: `a token (${kind})` }] : [];
    // Its first lines are much the same in every key.
    const lines = value.match(/[\w+/]{40,}/g) ?? [];
    const line = lines[Math.floor(lines.length / 2)];
    return line && !isSample ? [{ value: line, what: 'a private key' }] : [];
  });
  const logins = Array.from(isSample ? [] : content.matchAll(LOGIN_IN_URL))
    .filter(([, password, host]) => !PRIVATE_HOST.test(host!) && looksRandom(password!) && !isStandIn(password!))
    .map(([, value]) => ({ value: value!, what: 'a password in a URL' }));
  return [...known.filter(({ value }) => content.includes(value)), ...shapes, ...logins];
}

/** A short word such as `postgres` is also a name, and would be found in every other file. */
function isStandIn(value: string): boolean {
  return /^[a-z]{1,12}$/i.test(value) || STAND_IN.test(value) || FILLED_IN_LATER.test(value) || FILLER.test(value);
}

/** What people type for a token is words, repeats a character, or runs along the alphabet. */
function looksIssued(token: string): boolean {
  const body = token.replace(/^(?:[a-z]+[_-])+/, '');
  const steps = Array.from(body.slice(1), (next, at) => next.charCodeAt(0) - body.charCodeAt(at));
  const isRun = steps.filter((step) => step === 0 || step === 1).length > steps.length * 0.7;
  const isWords = /^[a-z_-]*$|^[A-Z_-]*$/.test(body) || /test|mock/i.test(body.slice(0, 40));
  return !(
    isRun ||
    isWords ||
    body.length < 16 ||
    new Set(body).size < 6 ||
    /(.)\1{7}/.test(body) ||
    STAND_IN.test(token)
  );
}
