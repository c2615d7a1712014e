import type { GitConfigEntry, Task } from '@repoyoke/core';
import { isSecret, withoutLogins } from '../secrets.ts';

/** Includes are already followed. The rest log in, or lead to a proxy or a daemon outside the sandbox. */
const LEFT_OUT = /^(include|includeif|credential)\.|\.(extraheader|cookiefile|proxy|askpass|fsmonitor)$/;

/** Where the last part of a key is a name of the user's choice. */
const FREELY_NAMED = /^(alias|submodule|branch)\./;

export function isShownSetting(task: Task, key: string, value: string): boolean {
  const plainKey = withoutLogins(key);
  if (LEFT_OUT.test(key.toLowerCase()) || task.redact(plainKey) !== plainKey) return false;
  return !isSecret(task, FREELY_NAMED.test(key) ? '' : key.slice(key.lastIndexOf('.') + 1), withoutLogins(value));
}

/** The text of a config file with the settings of these scopes, but for those that hold or fetch a login. */
export function configWithoutLogins(task: Task, entries: GitConfigEntry[], ...scopes: string[]): string {
  return entries
    .filter(({ scope, key, value }) => scopes.includes(scope) && isShownSetting(task, key, value))
    .map(({ key, value }) => configEntry(withoutLogins(key), withoutLogins(value)))
    .join('');
}

export function configEntry(key: string, value: string): string {
  const [, section, subsection, name] = /^([^.]*)(?:\.(.*))?\.([^.]*)$/s.exec(key) ?? [];
  return `[${section}${subsection === undefined ? '' : ` ${quoted(subsection)}`}]\n\t${name} = ${quoted(value)}\n`;
}

function quoted(text: string): string {
  return `"${text.replaceAll(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
}
