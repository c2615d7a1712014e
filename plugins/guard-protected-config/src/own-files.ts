import { existsSync, statSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import { isInside, realPath } from '@repoyoke/core';
import type { PluginContext, RepoRequest } from '@repoyoke/core';
import type { Options } from './options.ts';

/**
 * The paths in a repo that this set-up runs or reads, each with the words for it. They are remembered, so that a file
 * named by `--plugin` stays protected in a later command without that flag.
 */
export async function ownFiles(request: RepoRequest, context: PluginContext<Options>): Promise<Record<string, string>> {
  const { task, repo } = request;
  const { config, pluginFiles } = context;
  const hooksPath = (await repo.gitConfig()).findLast(({ key }) => key === 'core.hookspath')?.value;
  const named: [string, (string | null | false | undefined)[]][] = [
    ["repoyoke's config", [config.file]],
    ['a repoyoke plugin', [...pluginFiles]],
    ["the agent's own script", [agentScript(context)]],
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

/** The first word of the `command` provider's line that is a file: the program, or the script that it interprets. */
function agentScript({ config }: PluginContext<Options>): string | undefined {
  const options = config.plugins.command;
  if (typeof options !== 'object') return undefined;
  const { run = [], command = [], args = [] } = options as Record<string, string | string[] | undefined>;
  const line = typeof run === 'string' ? run.split(/[\s'";&|]+/) : run;
  const folder = config.file ? dirname(config.file) : config.project.source;
  const inRepo = (path: string): boolean =>
    [config.project, ...config.repos].some(({ source }) => isInside(path, source));
  return [command, line, args]
    .flat()
    .map((word) => resolve(folder, word))
    .find((path) => existsSync(path) && statSync(path).isFile() && inRepo(realPath(path)));
}
