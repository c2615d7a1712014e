import { openProjectWith, type Project, type ProjectOptions } from '@repoyoke/core';
import { builtins } from './builtins.ts';

export * from '@repoyoke/core';

/** Opens the project around `cwd`, with the built-in plugins. */
export function openProject(options?: ProjectOptions): Promise<Project> {
  return openProjectWith(builtins, options);
}
