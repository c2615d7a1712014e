import type { Environment, Task } from '@repoyoke/core';
import type { SettingsFile } from '@repoyoke/provider-kit';
import { isSecret, withoutLogins } from '../secrets.ts';

/** A name and its value, as ini, TOML, YAML and properties files write them. */
const SETTING = /^\s*["']?([\w.-]+(?=:)|[^\s="']+)["']?\s*[=:\s]\s*["']?(.*?)["']?\s*$/s;

/** A way to a proxy, which the sandbox's own replaces. */
const PROXY_SETTING = /^(https?[-_]?)?proxy$|^systemProp\.https?\.proxy/i;

const LOGIN_SETTING = /username$/i;

export function withoutTokens(task: Task, { path, text }: SettingsFile): string {
  const plain = withoutLogins(text);
  if (path.endsWith('.xml')) return task.redact(plain.replaceAll(/<(servers|proxies)>.*?<\/\1>/gs, ''));
  // Bun keeps a scope's address and its token in one inline table.
  const lines = plain
    .replaceAll(/(?<=[{,])\s*(token|password|username)\s*=\s*"[^"]*"\s*,?/g, '')
    .replaceAll(/,\s*\}/g, ' }');
  const isKept = (line: string): boolean => {
    const [, name = '', value = line] = SETTING.exec(line.replace(/^\s*[#;]+/, '')) ?? [];
    return !PROXY_SETTING.test(name) && !LOGIN_SETTING.test(name) && !isSecret(task, name.replaceAll('.', '_'), value);
  };
  // A backslash carries a value, such as a signing key, on to the next line.
  return lines
    .split(/(?<!\\)\n/)
    .filter(isKept)
    .join('\n');
}

/** Fetching goes through the sandbox's proxy too. */
export function withoutProxies({ text }: SettingsFile): string {
  const lines = text.split('\n').filter((line) => !PROXY_SETTING.test(SETTING.exec(line)?.[1] ?? ''));
  return lines.join('\n');
}

/** The proxy that settings name, as the usual variables. The sandbox's own passes all traffic on to it. */
export function proxiesIn(files: SettingsFile[]): Environment {
  const settings = files.flatMap(({ text }) => text.split('\n').map((line) => SETTING.exec(line) ?? []));
  const proxy = settings.find(([, name = '', value = '']) => PROXY_SETTING.test(name) && value.includes('://'))?.[2];
  return { ALL_PROXY: proxy, NO_PROXY: settings.find(([, name]) => name === 'noproxy')?.[2] };
}

/** The variables that settings refer to, such as `${NPM_TOKEN}`. */
export function variablesIn(files: SettingsFile[]): string[] {
  return files.flatMap(({ text }) => Array.from(text.matchAll(/\$\{?(?:env\.)?(\w+)/g), ([, name]) => name!));
}

/** The certificate authorities and the local package folders that settings name. */
export function pathsNamedIn(files: SettingsFile[]): string[] {
  const named =
    /^\s*(?:cafile|cainfo|cert|httpsCaFilePath|find-links|directory|local-registry)\s*[=:]\s*["']?(\/[^"'\n]+)/gm;
  return files.flatMap(({ text }) => Array.from(text.matchAll(named), ([, path]) => path!.trim()));
}
