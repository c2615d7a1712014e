import type { Task } from '@repoyoke/core';
import { isSecretName } from '@repoyoke/core/helpers';

/** Worth withholding, but too often harmless to count as known secrets, which are redacted and block a task. */
const OTHER_LOGIN = /(^|_)(dsn|cookie)$|webhook/i;
/** Bundler names a login after its host or its address. */
const BUNDLER_LOGIN = /^BUNDLE_(HTTPS?\b|(?!(BUILD|LOCAL|MIRROR|PATH)__)\w+__)/;
const SWITCH = /^(true|false|yes|no|on|off|\d{0,2})$/i;
const COUNT_OF_TOKENS = /tokens$/i;

/** Whether a variable or a setting is a secret, by its name or by its value. */
export function isSecret(task: Task, name: string, value: string): boolean {
  if (SWITCH.test(value) || (COUNT_OF_TOKENS.test(name) && Number(value) > 0)) return false;
  const inWords = name.replaceAll(/(?<=[a-z])(?=[A-Z])/g, '_');
  return (
    [name, inWords].some(isSecretName) ||
    OTHER_LOGIN.test(name) ||
    BUNDLER_LOGIN.test(name) ||
    task.redact(value) !== value
  );
}

/** Takes the login out of each address. A bare user name stays for ssh, where it is no secret and is needed. */
export function withoutLogins(text: string): string {
  return text.replaceAll(/([a-z][\w+.-]{0,20}:\/\/)([^\s/?#"']+)@/gi, (whole, scheme: string, login: string) =>
    scheme.includes('ssh') && !login.includes(':') ? whole : scheme,
  );
}
