import type { Task } from '@repoyoke/core';

/** Whole words only, so that `TOKENIZERS_PARALLELISM` and `MAX_TOKENS` are no secrets. */
const SECRET_NAME =
  /(token|secret|passw(or)?d|passphrase|credentials?|(api|access|private)_?key|auth_?ident|smtppass)(?![a-z])|[^a-z]pwd$|(^|[^a-z])(auth|pass|pat|key|dsn|cookie)$|webhook/i;
const PLACE_NAME = /[_-](file|path|dir)$/i;
const SWITCH = /^(true|false|yes|no|on|off|\d{0,2})$/i;

/** Whether a variable or a setting is a secret, by its name or by its value. */
export function isSecret(task: Task, name: string, value: string): boolean {
  if (SWITCH.test(value)) return false;
  return (SECRET_NAME.test(name) && !PLACE_NAME.test(name)) || task.redact(value) !== value;
}

/** Takes the login out of each address. A bare user name stays for ssh, where it is no secret and is needed. */
export function withoutLogins(text: string): string {
  return text.replaceAll(/([a-z][\w+.-]{0,20}:\/\/)([^\s/?#"']+)@/gi, (whole, scheme: string, login: string) =>
    scheme.includes('ssh') && !login.includes(':') ? whole : scheme,
  );
}
