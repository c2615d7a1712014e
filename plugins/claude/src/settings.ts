import { join } from 'node:path';
import { messageOf, RepoyokeError } from '@repoyoke/core';
import { configFolder, listSome, readIfPresent, userPath } from '@repoyoke/core/helpers';
import { homeFolder } from '@repoyoke/provider-kit';
import type { CliRun } from '@repoyoke/provider-kit';
import merge from 'deepmerge';

export interface Settings {
  env?: Record<string, string>;
  permissions?: { allow?: string[]; deny?: string[]; additionalDirectories?: string[] };
  sandbox?: {
    [key: string]: unknown;
    excludedCommands?: string[];
    filesystem?: { allowWrite?: string[]; denyWrite?: string[]; disabled?: boolean };
  };
}

export interface UserSettings {
  /** The sources that claude must not load itself, because they would widen the grant. */
  withheld: string[];
  /** The rest of those sources, and the user's `--settings`. */
  carried: Settings;
}

const EDIT_RULE = /^(Edit|Write|MultiEdit|NotebookEdit)\b|^\*$/;
const EDIT_RULE_BELOW_CWD = /^\w+\((?![/~*])(?!.*\.\.).+\)$/;
const SHELL_RULE = /^(Bash|Monitor|PowerShell)\b/;

const MANAGED_FOLDERS = ['/etc/claude-code', '/Library/Application Support/ClaudeCode'];

export const SOURCES = ['user', 'project', 'local'] as const;

export function claudeFolder({ env }: Pick<CliRun, 'env'>): string {
  return env.CLAUDE_CONFIG_DIR || homeFolder(env, '.claude');
}

/** An organisation's settings win over ours, and may let some commands out of the sandbox. */
export function sandboxIsManaged(): boolean {
  return MANAGED_FOLDERS.some((folder) => readIfPresent(join(folder, 'managed-settings.json'))?.includes('"sandbox"'));
}

function filesOf(source: (typeof SOURCES)[number], run: CliRun): string[] {
  if (source === 'user') return [join(claudeFolder(run), 'settings.json')];
  if (source === 'project') return [join(run.root.path, '.claude/settings.json')];
  return [run.root.source, run.root.path].map((folder) => join(folder, '.claude/settings.local.json'));
}

/** Whether an allow rule reaches outside the task. Claude's sandbox holds the shell, but not the edit tools. */
export function widens(rule: string, { confinement }: CliRun): boolean {
  if (SHELL_RULE.test(rule)) return confinement === 'edits-only';
  return EDIT_RULE.test(rule) && !EDIT_RULE_BELOW_CWD.test(rule);
}

export function warnLeftOut(entries: string[], origin: string, { task }: CliRun): void {
  if (entries.length > 0) task.warn(`Left out of ${origin}, to hold claude in the task: ${listSome(entries)}.`);
}

/** Takes out what widens the grant, and says whether there was any. */
function narrow({ permissions = {}, sandbox = {} }: Settings, origin: string, run: CliRun): boolean {
  const { filesystem = {} } = sandbox;
  const rules = permissions.allow?.filter((rule) => widens(rule, run)) ?? [];
  const keys = {
    'permissions.additionalDirectories': permissions.additionalDirectories?.length,
    'sandbox.excludedCommands': sandbox.excludedCommands?.length,
    'sandbox.filesystem.allowWrite': filesystem.allowWrite?.length,
    'sandbox.filesystem.disabled': filesystem.disabled,
  };
  const found = [...rules, ...Object.entries(keys).flatMap(([key, set]) => (set ? [key] : []))];
  permissions.allow &&= permissions.allow.filter((rule) => !rules.includes(rule));
  delete permissions.additionalDirectories;
  delete sandbox.excludedCommands;
  delete filesystem.allowWrite;
  delete filesystem.disabled;
  warnLeftOut(found, origin, run);
  return found.length > 0;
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
  return { withheld, carried: merge.all([...carried, ...flagValues.map((value) => fromFlag(value, run))]) };
}
