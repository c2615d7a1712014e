import { renameSync } from 'node:fs';
import { join } from 'node:path';
import type { Task } from '@repoyoke/core';
import { statOf } from './view.ts';

/** In an agent's state folder these decide what its next run does, and that run may have no sandbox. */
const SETTINGS = [
  ['settings.json', 'settings.local.json', 'config.toml', 'hooks.json', 'mcp-config.json', 'mcp_config.json'],
  ['agents', 'commands', 'hooks', 'plugins', 'rules', 'skills'],
  ['AGENTS.md', 'CLAUDE.md', 'GEMINI.md'],
].flat();

export function agentSettingsIn(stateFolders: string[]): string[] {
  return stateFolders.flatMap((folder) => SETTINGS.map((name) => join(folder, name)));
}

/** Only what exists can be made read-only. Gives the function that renames the settings which appear meanwhile. */
export function watchForNewSettings(task: Task, stateFolders: string[]): () => void {
  const missing = agentSettingsIn(stateFolders).filter((path) => !statOf(path));
  return () => {
    for (const path of missing.filter(statOf)) {
      const aside = `${path}.${Date.now()}.set-aside`;
      renameSync(path, aside);
      task.warn(`${path} appeared while the agent ran, and would have steered later sessions. It is now ${aside}.`);
    }
  };
}
