import type { GitConfigEntry, Task } from '@repoyoke/core';
import { gitConfigText } from '@repoyoke/core/helpers';
import { isSecret, withoutLogins } from '../secrets.ts';

/** Includes are already followed. The rest log in, or lead to a proxy or a daemon outside the sandbox. */
const LEFT_OUT = /^(include|includeif|credential)\.|\.(extraheader|cookiefile|proxy|askpass|fsmonitor)$/;

/** Where the last part of a key is a name of the user's choice. */
const FREELY_NAMED = /^(alias|submodule|branch)\./;

export function isShownSetting(task: Task, key: string, value: string): boolean {
  const plainKey = withoutLogins(key);
  if (LEFT_OUT.test(key.toLowerCase()) || task.redact(plainKey) !== plainKey) return false;
  return !isSecret(task, nameIn(key), withoutLogins(value));
}

/** Whether the repo's own config holds a token or a password. */
export function holdsLogin(task: Task, entries: GitConfigEntry[]): boolean {
  const isLogin = ({ key, value }: GitConfigEntry): boolean =>
    key.endsWith('.extraheader') || withoutLogins(key + value) !== key + value || isSecret(task, nameIn(key), value);
  return entries.some((entry) => ['local', 'worktree'].includes(entry.scope) && isLogin(entry));
}

/** The text of a config file with the settings of these scopes, but for those that hold or fetch a login. */
export function configWithoutLogins(task: Task, entries: GitConfigEntry[], ...scopes: string[]): string {
  const shown = entries.filter(({ scope, key, value }) => scopes.includes(scope) && isShownSetting(task, key, value));
  return gitConfigText(shown.map(({ key, value }) => ({ key: withoutLogins(key), value: withoutLogins(value) })));
}

function nameIn(key: string): string {
  return FREELY_NAMED.test(key) ? '' : key.slice(key.lastIndexOf('.') + 1);
}
