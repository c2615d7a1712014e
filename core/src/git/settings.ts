import type { Git, GitConfigEntry } from '../contract/git.ts';
import { RepoyokeError } from '../errors.ts';
import type { Settings } from './runner.ts';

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

export async function readGitConfig(git: Git): Promise<GitConfigEntry[]> {
  const fields = (await git.text(['config', '--list', '--show-scope', '--includes', '-z'])).split('\0');
  const entries: GitConfigEntry[] = [];
  for (let at = 0; at + 1 < fields.length; at += 2) {
    const [key = '', ...value] = fields[at + 1]!.split('\n');
    // A key with no value is true. The `command` scope holds only the runner's own settings.
    if (fields[at] !== 'command')
      entries.push({ scope: fields[at]!, key, value: value.length ? value.join('\n') : 'true' });
  }
  return entries;
}

export function settingOf(config: GitConfigEntry[], key: string): string | undefined {
  return config.findLast((entry) => entry.key === key)?.value;
}

export function isOn(config: GitConfigEntry[], key: string, fallback = false): boolean {
  const value = settingOf(config, key);
  return value === undefined ? fallback : !/^(false|no|off|0|)$/i.test(value);
}

export function programSettings(config: GitConfigEntry[]): Settings {
  return Object.fromEntries(
    config.filter(({ key }) => whenUnset(key) !== undefined).map(({ key, value }) => [key, value]),
  );
}

/** Overrides that put every program setting back to what was trusted. */
export function neutralise(config: GitConfigEntry[], trusted: Settings): Settings {
  const current = programSettings(config);
  const changed = Object.keys({ ...current, ...trusted }).filter((key) => current[key] !== trusted[key]);
  const unreadable = changed.find((key) => key.includes('\ufffd'));
  if (unreadable) {
    throw new RepoyokeError('refused', `The git setting ${unreadable} names a program, and cannot be switched off.`, {
      hints: ['Remove it with git config --edit.'],
    });
  }
  return Object.fromEntries(changed.map((key) => [key, trusted[key] ?? whenUnset(key)!]));
}

function whenUnset(key: string): string | undefined {
  return PROGRAM_KEYS.find(([pattern]) => pattern.test(key))?.[1];
}
