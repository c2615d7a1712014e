import { createHash } from 'node:crypto';
import type { Git, GitConfigEntry, GitOptions } from '../contract/git.ts';
import { RepoyokeError } from '../errors.ts';

export type Settings = Record<string, string>;

/** Parts the settings that the user gave in the environment from the runner's. */
export const OWN_SETTINGS_FOLLOW = 'repoyoke.runner';

/** The settings through which git starts programs, as they were at some moment. */
export interface Trust {
  programs: Settings;
  lazy_fetch: string;
}

/** The keys through which git starts a program in the commands that repoyoke runs, and what each is when unset. */
const PROGRAM_KEYS: [RegExp, string][] = [
  [/^filter\..*\.(clean|smudge|process)$/s, ''],
  [/^filter\..*\.required$/s, 'false'],
  [/^merge\..*\.driver$/s, 'false'],
  [/^gpg\.(openpgp\.)?program$/, 'gpg'],
  [/^gpg\.ssh\.program$/, 'ssh-keygen'],
  [/^gpg\.x509\.program$/, 'gpgsm'],
  [/^gpg\.ssh\.defaultkeycommand$/, 'false'],
  [/^lfs\.extension\..*\.(clean|smudge)$/s, 'false'],
];

/** A partial clone fetches a missing object in the middle of any command, through whatever these name. */
const FETCH_KEYS =
  /^(extensions\.partialclone|core\.(sshcommand|askpass|gitproxy)|(remote|url|credential|protocol)\..*)$/s;

/** From git 2.54 on, hooks can come from the config, and `core.hooksPath` has no say over those. */
const CONFIGURED_HOOK = /^(hook\..*)\.(?:command|event)$/s;

export const LIST_CONFIG = ['config', '--list', '--show-scope', '--includes', '-z'];

export async function readGitConfig(git: Git): Promise<GitConfigEntry[]> {
  const fields = (await git.text(LIST_CONFIG)).split('\0');
  const entries: GitConfigEntry[] = [];
  for (let at = 0; at + 1 < fields.length; at += 2) {
    const [key = '', ...value] = fields[at + 1]!.split('\n');
    if (key === OWN_SETTINGS_FOLLOW && fields[at] === 'command') break;
    // A key with no value is true.
    entries.push({ scope: fields[at]!, key, value: value.length ? value.join('\n') : 'true' });
  }
  return entries;
}

/** The text of a config file that holds these settings. */
export function gitConfigText(entries: Pick<GitConfigEntry, 'key' | 'value'>[]): string {
  const quoted = (text: string): string => `"${text.replaceAll(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  return entries
    .map(({ key, value }) => {
      const [, section, subsection, name] = /^([^.]+)\.(?:(.*)\.)?([^.]+)$/s.exec(key)!;
      return `[${section}${subsection === undefined ? '' : ` ${quoted(subsection)}`}]\n\t${name} = ${quoted(value)}\n`;
    })
    .join('');
}

export function settingOf(config: GitConfigEntry[], key: string): string | undefined {
  return config.findLast((entry) => entry.key === key)?.value;
}

export function isOn(config: GitConfigEntry[], key: string, fallback = false): boolean {
  const value = settingOf(config, key);
  return value === undefined ? fallback : !/^(false|no|off|0|)$/i.test(value);
}

/** Stands for all fetch settings at once, since their values may hold credentials. Empty unless git may fetch by itself. */
function lazyFetchDigest(config: GitConfigEntry[]): string {
  if (!config.some(({ key }) => /^extensions\.partialclone$|^remote\..*\.(promisor|partialclonefilter)$/s.test(key)))
    return '';
  return createHash('sha256')
    .update(JSON.stringify(config.filter(({ key }) => FETCH_KEYS.test(key))))
    .digest('hex');
}

function programSettings(config: GitConfigEntry[]): Settings {
  return Object.fromEntries(
    config.filter(({ key }) => whenUnset(key) !== undefined).map(({ key, value }) => [key, value]),
  );
}

export function trustIn(config: GitConfigEntry[]): Trust {
  return { programs: programSettings(config), lazy_fetch: lazyFetchDigest(config) };
}

/** Overrides that keep git from starting any program that has been configured since `trust` was taken. */
export function overridesFor(config: GitConfigEntry[], trust: Trust): GitOptions {
  const fetchChanged = lazyFetchDigest(config) !== trust.lazy_fetch;
  return {
    config: { ...neutralise(config, trust.programs), ...withoutHooks(config) },
    env: fetchChanged ? { GIT_ALLOW_PROTOCOL: 'none' } : {},
  };
}

/** Switches off each hook that the config defines. */
export function withoutHooks(config: GitConfigEntry[]): Settings {
  const names = config.flatMap(({ key }) => CONFIGURED_HOOK.exec(key)?.[1] ?? []);
  refuseUnreadable(names);
  return Object.fromEntries(names.map((name) => [`${name}.enabled`, 'false']));
}

function neutralise(config: GitConfigEntry[], trusted: Settings): Settings {
  const current = programSettings(config);
  const changed = Object.keys({ ...current, ...trusted }).filter((key) => current[key] !== trusted[key]);
  refuseUnreadable(changed);
  return Object.fromEntries(changed.map((key) => [key, trusted[key] ?? whenUnset(key)!]));
}

function refuseUnreadable(keys: string[]): void {
  const unreadable = keys.find((key) => key.includes('\ufffd'));
  if (unreadable) {
    throw new RepoyokeError('refused', `The git setting ${unreadable} names a program, and cannot be switched off.`, {
      hints: ['Remove it with git config --edit.'],
    });
  }
}

function whenUnset(key: string): string | undefined {
  return PROGRAM_KEYS.find(([pattern]) => pattern.test(key))?.[1];
}
