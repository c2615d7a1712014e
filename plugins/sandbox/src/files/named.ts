import { readlinkSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import type { Command, ConfineRequest, Environment, PluginContext } from '@repoyoke/core';
import { listFolder, SUBMODULE_MODE, userPath } from '@repoyoke/core/helpers';
import { statOf } from './view.ts';
import type { View } from './view.ts';

const SHELL = /^(ba|da|z)?sh$/;
const SHELL_WORD = /"([^"]*)"|'([^']*)'|([^\s"';|&<>()`]+)/g;
const SHELL_OPERATOR = /[\n;|&<>()`!$]/;
const SCRIPT = /\.([cm]?[jt]s|(ba|z)?sh|py|rb|pl|php|jar)$/;

/**
 * The files that a command line names, also in its own variables. A shell script of several commands is code, not a
 * command line: of the paths in it, only programs and scripts count.
 */
export function namedFiles({ command, args, env: own }: Command, env: Environment, view: View): string[] {
  const at = SHELL.test(basename(command)) ? args.findIndex((arg) => /^-[a-z]*c$/.test(arg)) : -1;
  const line = (at >= 0 && args[at + 1]) || '';
  const inLine = Array.from(line.matchAll(SHELL_WORD), ([, double, single, bare]) => double ?? single ?? bare!);
  const words = [...args, ...Object.values(own), ...(SHELL_OPERATOR.test(line) ? [] : inLine)];
  const statsOf = (path: string) => statOf(view.resolve(path) ?? '');
  const isCode = (path: string): boolean => SCRIPT.test(path) || Boolean((statsOf(path)?.mode ?? 0) & 0o111);
  const code = inLine.map((word) => (word.startsWith('~/') ? userPath(word, '/', env) : word)).filter(isAbsolute);
  const paths = words.map((word = '') => word.replace(/^-[\w-]+=/, '')).filter(isAbsolute);
  return [...paths, ...code.filter(isCode)].filter((path) => statsOf(path)?.isFile());
}

/**
 * The task's temporary folders, in which plugins lay out files for a command, that the command refers to. Only an
 * agent's arguments count: a set-up step's hold the names of the task's own folders and packages. `own` is the
 * sandbox's folder, with the homes of other commands.
 */
export function namedTempFolders({ args, env }: Command, purpose: ConfineRequest['purpose'], own: string): string[] {
  const words = [...(purpose === 'agent' ? args : []), ...Object.values(env)];
  const names = words.join('\0').match(/repoyoke-agent-[\da-f]{8}/g) ?? [];
  return [...new Set(names)].map((name) => join(dirname(own), name)).filter((path) => path !== own);
}

/**
 * Shows what git tracks in a folder of the user's checkout. Its top is listed entry by entry, so that a file which the
 * user saves there during the run stays out of sight.
 */
export async function showTracked(view: View, folder: string, context: Pick<PluginContext, 'git'>): Promise<void> {
  const git = context.git(folder);
  const { exitCode, stdout } = await git.attempt(['ls-files', '-z', '--others', '--directory']);
  const real = view.reach(folder);
  if (exitCode !== 0 || !real || view.shows(real)) return;
  const untracked = new Set(stdout.toString().split(/\/?\0/).filter(Boolean));
  if (untracked.has('.')) return;
  for (const name of listFolder(real).filter((entry) => entry !== '.git' && !untracked.has(entry))) {
    const path = join(real, name);
    if (statOf(path)?.isSymbolicLink()) view.links.set(path, readlinkSync(path));
    else view.show(path);
  }
  for (const name of untracked) {
    const path = join(real, name);
    if (name.includes('/') && !statOf(path)?.isSymbolicLink() && !view.entries.has(path)) view.hide(path);
  }
  const staged = (await git.bytes(['ls-files', '-z', '--stage'])).toString().split('\0');
  for (const entry of staged.filter((line) => line.startsWith(SUBMODULE_MODE))) {
    const submodule = join(real, entry.slice(entry.indexOf('\t') + 1));
    if (!statOf(join(submodule, '.git'))) continue;
    view.hide(submodule);
    await showTracked(view, submodule, context);
  }
}
