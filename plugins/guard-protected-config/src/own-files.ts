import { relative, resolve } from 'node:path';
import type { PluginContext, RepoRequest } from '@repoyoke/core';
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
  const { scripts, recipes } = startedBy(context.pluginCommands, folder, { REPOYOKE_CONFIG_FOLDER: folder });
  const hooksPath = settingOf(await repo.gitConfig(), 'core.hookspath');
  const named: [string, (string | null | false | undefined)[]][] = [
    ["repoyoke's config", [config.file]],
    ['a repoyoke plugin', [...pluginFiles]],
    ["the agent's or a plugin's own script", [...scripts, ...recipes]],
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
