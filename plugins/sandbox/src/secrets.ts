import type { Task } from '@repoyoke/core';
import { isSecretName } from '@repoyoke/core/helpers';

/** Logins that no output would give away by their name. */
const OTHER_LOGIN = /(^|_)(dsn|cookie)$|webhook|auth_?ident|smtppass/i;
const SWITCH = /^(true|false|yes|no|on|off|\d{0,2})$/i;
const COUNT_OF_TOKENS = /tokens$/i;

/** Whether a variable or a setting is a secret, by its name or by its value. */
export function isSecret(task: Task, name: string, value: string): boolean {
  if (SWITCH.test(value) || (COUNT_OF_TOKENS.test(name) && Number(value) > 0)) return false;
  return isSecretName(name) || OTHER_LOGIN.test(name) || task.redact(value) !== value;
}

/** Takes the login out of each address. A bare user name stays for ssh, where it is no secret and is needed. */
export function withoutLogins(text: string): string {
  return text.replaceAll(/([a-z][\w+.-]{0,20}:\/\/)([^\s/?#"']+)@/gi, (whole, scheme: string, login: string) =>
    scheme.includes('ssh') && !login.includes(':') ? whole : scheme,
  );
}
