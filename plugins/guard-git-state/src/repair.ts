import { copyFileSync, existsSync, mkdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { displayPath } from '@repoyoke/core';
import type { RevertOutcome, RevertRequest, Task, TaskRepo } from '@repoyoke/core';
import { lstatIfPresent, showCommand } from '@repoyoke/core/helpers';
import { changedSetting } from './shared-state.ts';
import type { Setting, SettingChange, SharedState } from './shared-state.ts';

export function subjectOf(change: SettingChange): 'hooks' | 'config' {
  return changedSetting(change).kind === 'hook' ? 'hooks' : 'config';
}

/** A key such as `url.<address>.insteadof` can hold a password. */
export function withoutLogin(key: string): string {
  return key.replace(/\/\/.*@/s, '//***@');
}

/** A hook is in no commit, so an overwritten one would be gone. */
export function keepCopies(task: Task, state: SharedState): void {
  for (const setting of Object.values(state)) {
    if (setting.kind === 'key' || setting.level !== 'dangerous') continue;
    const copy = copyOf(task, setting);
    if (existsSync(copy) || !lstatIfPresent(setting.name)?.isFile()) continue;
    mkdirSync(dirname(copy), { recursive: true });
    copyFileSync(setting.name, copy);
  }
}

/** The user's checkout depends on these settings too, so the commands are printed and never run. */
export async function repairShared(request: RevertRequest, open: SettingChange[]): Promise<RevertOutcome> {
  const { task, repo, finding } = request;
  const origins = await originsOfKeys(repo);
  const commands = open
    .filter((change) => repo.label(subjectOf(change)) === finding.id)
    .map((change) =>
      changedSetting(change).kind === 'key' ? repairKey(repo, change, origins) : repairFile(task, change),
    );
  return {
    reverted: false,
    message: [
      `Your checkout shares these settings, so repoyoke leaves them to you. To undo the change:`,
      ...commands,
    ].join('\n  '),
  };
}

function repairKey(repo: TaskRepo, change: SettingChange, origins: Map<string, string>): string {
  const { name, scope } = changedSetting(change);
  const file = origins.get(change.id);
  const config = file ? ['git', 'config', '--file', file] : ['git', '-C', repo.path, 'config', `--${scope}`];
  const { before } = change;
  if (before?.value !== undefined) return showCommand([...config, '--replace-all', name, before.value]);
  if (!before && withoutLogin(name) === name) return showCommand([...config, '--unset-all', name]);
  return `${showCommand([...config, '--edit'])}  # ${before ? 'put back' : 'remove'} ${withoutLogin(name)}`;
}

function repairFile(task: Task, change: SettingChange): string {
  const { name } = changedSetting(change);
  const remove = showCommand(['rm', '-f', name]);
  if (!change.before) return remove;
  const copy = copyOf(task, change.before);
  return existsSync(copy) ? `${remove} && ${showCommand(['cp', '-p', copy, name])}` : `# put back ${name}`;
}

function copyOf(task: Task, { hash }: Setting): string {
  return join(task.stateFolder, 'git-settings', hash.slice(0, 16));
}

/** The file that each key comes from, which may be an included one. */
async function originsOfKeys(repo: TaskRepo): Promise<Map<string, string>> {
  const listing = ['config', '--list', '--includes', '--show-scope', '--show-origin', '--name-only', '-z'];
  const fields = (await repo.git.fields(listing)).map(displayPath);
  const origins = new Map<string, string>();
  for (let at = 0; at < fields.length; at += 3) {
    const [scope, origin, key] = fields.slice(at, at + 3);
    if (origin?.startsWith('file:')) origins.set(`${scope} ${key}`, resolve(repo.path, origin.slice('file:'.length)));
  }
  return origins;
}
