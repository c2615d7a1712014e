import { existsSync, statSync } from 'node:fs';
import { basename, relative, resolve } from 'node:path';
import type { PluginContext, RepoRequest } from '@repoyoke/core';
import { configFolder, isInside, realPath, settingOf } from '@repoyoke/core/helpers';
import type { Options } from './options.ts';
import { INTERPRETERS } from './rules.ts';

/**
 * The paths in a repo that this set-up runs or reads, each with the words for it. They are remembered, so that a file
 * named by `--plugin` stays protected in a later command without that flag.
 */
export async function ownFiles(request: RepoRequest, context: PluginContext<Options>): Promise<Record<string, string>> {
  const { task, repo } = request;
  const { config, pluginFiles } = context;
  const hooksPath = settingOf(await repo.gitConfig(), 'core.hookspath');
  const named: [string, (string | null | false | undefined)[]][] = [
    ["repoyoke's config", [config.file]],
    ['a repoyoke plugin', [...pluginFiles]],
    ["the agent's own script", agentScripts(context)],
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

/** The `command` provider's program, or the script that an interpreter is given. Other words may be files to work on. */
function agentScripts({ config }: PluginContext<Options>): string[] {
  const options = config.plugins.command;
  if (typeof options !== 'object') return [];
  const { run = [], command = [], args = [] } = options as Record<string, string | string[] | undefined>;
  const lines =
    typeof run === 'string'
      ? run.split(/[;&|\n]+/).map((line) => line.split(/[\s'"]+/))
      : [[command, run, args].flat()];
  const started = lines.flatMap((line) => {
    const [program = '', ...rest] = line.filter((word) => word && !/^\w+=|^(env|exec)$/.test(word));
    if (!INTERPRETERS.test(basename(program))) return program.includes('/') ? [program] : [];
    return rest.filter((word) => !word.startsWith('-') && word !== 'run' && !INTERPRETERS.test(word)).slice(0, 1);
  });
  return started
    .map((word) => resolve(configFolder(config), word))
    .filter((path) => existsSync(path) && statSync(path).isFile());
}
