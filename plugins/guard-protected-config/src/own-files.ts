import { relative, resolve } from 'node:path';
import type { CommandSpec, PluginContext, RepoRequest } from '@repoyoke/core';
import { configFolder, isInside, realPath, settingOf } from '@repoyoke/core/helpers';
import { startedBy } from './commands.ts';
import type { Options } from './options.ts';

/**
 * The paths in a repo that this set-up runs or reads, each with the words for it. They are remembered, so that a file
 * named by `--plugin` stays protected in a later command without that flag.
 */
export async function ownFiles(request: RepoRequest, context: PluginContext<Options>): Promise<Record<string, string>> {
  const { task, repo } = request;
  const { config, pluginFiles } = context;
  const folder = configFolder(config);
  const agents = startedBy(context.agentCommands, folder, { REPOYOKE_CONFIG_FOLDER: folder });
  // It runs unconfined, and right after a landing.
  const { run: notifier } = (config.plugins.notify || {}) as { run?: CommandSpec };
  const notifies = startedBy(notifier ? [notifier] : [], folder, {});
  const hooksPath = settingOf(await repo.gitConfig(), 'core.hookspath');
  const named: [string, (string | null | false | undefined)[]][] = [
    ["repoyoke's config", [config.file]],
    ['a repoyoke plugin', [...pluginFiles]],
    ["the agent's own script", [...agents.scripts]],
    ['part of the notify command', [...notifies.scripts, ...notifies.recipes]],
    ["repoyoke's records", [config.records && resolve(task.project.source, config.records)]],
    ['a git hook', [hooksPath && resolve(repo.source, hooksPath)]],
  ];

  const storage = task.storage<Record<string, string>>(`guard-protected-config.${repo.name}.own`);
  const remembered = storage.read() ?? {};
  const files = { ...remembered };
  for (const [what, paths] of named) {
    for (const path of paths.flatMap((file) => (file ? [file, realPath(file)] : []))) {
      if (path !== repo.source && isInside(path, repo.source)) files[relative(repo.source, path)] = what;
    }
  }
  if (Object.keys(files).length > Object.keys(remembered).length) storage.write(files);
  return files;
}
