import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, RepoyokeError } from '@repoyoke/core';
import { configFolder, isObject, listFolder, listSome, readIfPresent, userPath } from '@repoyoke/core/helpers';
import { homeFolder } from '@repoyoke/provider-kit';
import type { CliRun } from '@repoyoke/provider-kit';
import merge from 'deepmerge';

export interface Settings {
  [key: string]: unknown;
  apiKeyHelper?: string;
  env?: Record<string, string>;
  permissions?: { allow?: string[]; deny?: string[]; [key: string]: unknown };
}

export interface UserSettings {
  /** The sources that claude must not load itself, because they would widen the grant. */
  withheld: string[];
  /** The rest of those sources, and the user's `--settings`. */
  carried: Settings;
  /** All settings but those in the worktree, which an agent could have written. */
  trusted: Settings;
  /** The user's own `apiKeyHelper`. A repository's is its code, and runs in the sandbox. */
  keyHelper: string | undefined;
}

const EDIT_RULE = /^(Edit|Write|MultiEdit|NotebookEdit)\b|^\*$/;
const EDIT_RULE_BELOW_CWD = /^\w+\((?![/~*])(?!.*\.\.).+\)$/;
const SHELL_RULE = /^(Bash|Monitor|PowerShell)\b/;

/** What would widen claude's own sandbox, and what would widen it beyond the rules of repoyoke's. */
const WIDE_KEYS = [
  'permissions.additionalDirectories',
  'sandbox.excludedCommands',
  'sandbox.filesystem.allowWrite',
  'sandbox.filesystem.disabled',
];
const BEYOND_RULES = [
  'filesystem.allowRead',
  'network.allowedDomains',
  'network.allowUnixSockets',
  'network.allowAllUnixSockets',
].map((key) => `sandbox.${key}`);

const MANAGED_PREFERENCES = '/Library/Managed Preferences';
const MANAGED_FOLDERS = ['/etc/claude-code', '/Library/Application Support/ClaudeCode'];

export const SOURCES = ['user', 'project', 'local'] as const;

export function claudeFolder({ env }: Pick<CliRun, 'env'>): string {
  return env.CLAUDE_CONFIG_DIR || homeFolder(env, '.claude');
}

/** An organisation's settings win over ours, and may let some commands out of the sandbox. */
export function sandboxIsManaged(run: CliRun): boolean {
  const profiles = ['', run.env.USER ?? ''].map((user) =>
    join(MANAGED_PREFERENCES, user, 'com.anthropic.claudecode.plist'),
  );
  const files = [...managedFiles(), join(claudeFolder(run), 'remote-settings.json')];
  return profiles.some(existsSync) || files.some((file) => readIfPresent(file)?.includes('"sandbox"'));
}

function managedFiles(): string[] {
  return MANAGED_FOLDERS.flatMap((folder) => {
    const dropIns = listFolder(join(folder, 'managed-settings.d')).filter((name) => name.endsWith('.json'));
    return ['managed-settings.json', ...dropIns.sort().map((name) => join('managed-settings.d', name))].map((name) =>
      join(folder, name),
    );
  });
}

/** The scripts that the user's settings start: hooks, the status line, helpers that fetch a key. */
export function helperScripts({ hooks, statusLine, apiKeyHelper }: Settings, { env }: CliRun): string[] {
  const words = JSON.stringify([hooks, statusLine, apiKeyHelper]).match(
    /(?<=["'\s])(~|\$HOME)?\/[^\s"'\\]+\.(sh|py|[cm]?[jt]s)\b/g,
  );
  return (words ?? []).map((word) => userPath(word.replace('$HOME', '~'), '/', env));
}

function filesOf(source: (typeof SOURCES)[number], run: CliRun): string[] {
  if (source === 'user') return [join(claudeFolder(run), 'settings.json')];
  if (source === 'project') return [join(run.root.path, '.claude/settings.json')];
  return [run.root.source, run.root.path].map((folder) => join(folder, '.claude/settings.local.json'));
}

/** Whether an allow rule reaches outside the task. Claude's sandbox holds the shell, but not the edit tools. */
export function widens(rule: string, run: CliRun): boolean {
  if (SHELL_RULE.test(rule)) return run.confinement === 'edits-only' || sandboxIsManaged(run);
  if (rule.startsWith('WebFetch(')) return !!run.rules;
  return EDIT_RULE.test(rule) && !EDIT_RULE_BELOW_CWD.test(rule);
}

export function warnLeftOut(entries: string[], origin: string, { task }: CliRun): void {
  if (entries.length > 0) task.warn(`Left out of ${origin}, to hold claude in the task: ${listSome(entries)}.`);
}

/** Takes out what widens the grant, and says whether there was any. Inside repoyoke's sandbox nothing can. */
function narrow(settings: Settings, origin: string, run: CliRun): boolean {
  if (run.confinement === 'outer-sandbox') return false;
  const { permissions = {} } = settings;
  const rules = permissions.allow?.filter((rule) => widens(rule, run)) ?? [];
  permissions.allow &&= permissions.allow.filter((rule) => !rules.includes(rule));
  const found = [
    ...rules,
    ...[...WIDE_KEYS, ...(run.rules ? BEYOND_RULES : [])].filter((key) => takeOut(settings, key.split('.'))),
  ];
  warnLeftOut(found, origin, run);
  return found.length > 0;
}

/** Whether the key was set to anything but false or an empty list. */
function takeOut(settings: unknown, [key = '', ...below]: string[]): boolean {
  if (!isObject(settings)) return false;
  const value = settings[key];
  if (below.length > 0) return takeOut(value, below);
  delete settings[key];
  return Array.isArray(value) ? value.length > 0 : !!value;
}

function parse(text: string, origin: string): Settings {
  try {
    return { ...JSON.parse(text.trim() || '{}') };
  } catch (error) {
    throw new RepoyokeError('config', `Cannot tell what ${origin} allows claude: ${messageOf(error)}`, {
      hints: ['Make it valid JSON, then resume the task.'],
    });
  }
}

function fromFlag(value: string, run: CliRun): Settings {
  const isJson = value.trimStart().startsWith('{');
  const text = isJson ? value : readIfPresent(userPath(value, configFolder(run.context.config), run.env));
  if (text === undefined) throw new RepoyokeError('config', `claude's --settings file ${value} does not exist.`);
  const settings = parse(text, '--settings');
  narrow(settings, '--settings', run);
  return settings;
}

/**
 * Claude adds up the allow rules of all its settings, and no flag takes one back. So a source that widens the grant is
 * withheld, and what else it holds (the model, the login, deny rules) is handed over on the command line.
 */
export function readUserSettings(flagValues: string[], sources: readonly string[], run: CliRun): UserSettings {
  const withheld: string[] = [];
  const carried: Settings[] = [];
  for (const source of SOURCES.filter((name) => sources.includes(name))) {
    const all = filesOf(source, run).map((file) => ({ file, settings: parse(readIfPresent(file) ?? '', file) }));
    if (!all.map(({ file, settings }) => narrow(settings, file, run)).includes(true)) continue;
    withheld.push(source);
    // Claude heeds a repository's allow rules only once a person has trusted it. The command line would skip that.
    if (source === 'project') for (const { settings } of all) delete settings.permissions?.allow;
    carried.push(...all.map(({ settings }) => settings));
  }
  const flagged = flagValues.map((value) => fromFlag(value, run));
  const ofCheckout = ['settings.json', 'settings.local.json'].map((name) => join(run.root.source, '.claude', name));
  const read = (file: string): Settings => parse(readIfPresent(file) ?? '', file);
  const keyHelper = merge.all<Settings>([
    ...(sources.includes('user') ? filesOf('user', run).map(read) : []),
    ...flagged,
  ]).apiKeyHelper;
  const trusted = [...[...filesOf('user', run), ...ofCheckout].map(read), ...flagged, ...managedFiles().map(read)];
  return {
    withheld,
    carried: merge.all<Settings>([...carried, ...flagged]),
    trusted: merge.all<Settings>(trusted),
    keyHelper,
  };
}
