import { existsSync, mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Command, ConfineRequest, GitConfigEntry, Task } from '@repoyoke/core';
import { realPath } from '@repoyoke/core/helpers';
import { watchForNewSettings } from './files/agent-settings.ts';
import { showGitData } from './files/git-data.ts';
import { grantedFiles } from './files/granted.ts';
import { namedTempFolders, showTracked } from './files/named.ts';
import { liesIn } from './files/view.ts';
import type { View } from './files/view.ts';
import { grantsFor } from './grants.ts';
import type { Context, Grants } from './grants.ts';
import { Refusals } from './hints.ts';

/** All that is decided about one command before a system's sandbox is asked to enforce it. */
export interface Plan {
  command: Command;
  request: ConfineRequest;
  context: Context;
  grants: Grants;
  view: View;
  /** In the order of the task's repos. */
  gitConfigs: GitConfigEntry[][];
  /** An empty private folder, which is deleted after the command. */
  folder: string;
  refusals: Refusals;
}

/** The command as a sandbox runs it. */
export interface Wrapped extends Pick<Command, 'command' | 'args' | 'env' | 'isolated'> {
  close(): void;
}

export type Wrap = (plan: Plan) => Promise<Wrapped>;

const scratchFolders = new WeakMap<Task, string>();

function scratchOf(task: Task): string {
  if (!existsSync(scratchFolders.get(task) ?? '')) scratchFolders.set(task, task.makeTempFolder());
  return scratchFolders.get(task)!;
}

export async function confine(given: Command, request: ConfineRequest, context: Context, wrap: Wrap): Promise<Command> {
  const { task, purpose } = request;
  // The agent's program may be one that the user has installed in a checkout, which its PATH no longer leads to.
  const isOnUsersPath = purpose === 'agent' && !given.command.includes('/') && !given.env.PATH;
  const command = { ...given, command: (isOnUsersPath && (await context.which(given.command))) || given.command };
  const grants = grantsFor(command, request, context);
  const view = grantedFiles(command, request, grants, context);
  const temporary = namedTempFolders(command, purpose, scratchOf(task));
  for (const path of temporary) view.show(path);
  const { REPOYOKE_CONFIG_FOLDER: scripts } = command.env;
  const [gitConfigs] = await Promise.all([
    Promise.all(task.repos.map((repo) => repo.gitConfig())),
    scripts && showTracked(view, scripts, context),
  ]);
  for (const [at, repo] of task.repos.entries()) showGitData(view, repo, gitConfigs[at]!, request.site, grants.env);

  const folder = mkdtempSync(join(scratchOf(task), 'run-'));
  const refusals = new Refusals();
  const wrapped = await wrap({ command, request, context, grants, view, gitConfigs, folder, refusals });
  const setNewSettingsAside = watchForNewSettings(
    task,
    grants.stateFolders.filter((path) => !liesIn(path, temporary)),
  );
  return {
    ...command,
    ...wrapped,
    env: { ...grants.changes, ...wrapped.env },
    confined: true,
    hear(line) {
      given.hear?.(line);
      refusals.hear(line);
    },
    async close() {
      wrapped.close();
      setNewSettingsAside();
      // Nothing waits for this. What it leaves goes with the task's other temporary folders.
      rm(folder, { recursive: true, force: true }).catch(() => {});
      const ours = [realPath(context.config.worktree_base), ...task.repos.map(({ commonDir }) => commonDir)];
      return [...((await given.close?.()) ?? []), ...refusals.hints(command.args, grants, view, ours)];
    },
  };
}
