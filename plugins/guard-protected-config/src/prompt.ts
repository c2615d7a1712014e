import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { PluginContext, Task } from '@repoyoke/core';
import { optionsFor } from './options.ts';
import type { Options } from './options.ts';
import { runByValidations } from './validations.ts';

const BUILT_IN =
  'Package manifests, lockfiles, build scripts, and the settings of package and version managers, CI, git hooks, ' +
  'agents and repoyoke, and instruction files for agents, are protected.';
const CONSEQUENCE =
  'A change to a protected file stops the task until a person accepts it. Make one only where the task or a target ' +
  'calls for it, and say why in your final message.';
const DEPENDENCIES =
  'You may add, update and remove dependencies from the configured registries, with their lockfiles. Scripts, and ' +
  'dependencies from git, a URL or a path, stay protected.';

/** What the guard will do. Without products, and with no policy of the user's, the prompt stays the user's words alone. */
export function policySection(task: Task, context: PluginContext<Options>): string | undefined {
  const { protect, allow, dependencies } = optionsFor(task, context.options);
  if (task.repos.length === 1 && protect.length + allow.length === 0 && dependencies === 'block') return undefined;
  const recipes = task.repos.flatMap((repo) =>
    runByValidations({ task, repo })
      .recipes.filter((file) => existsSync(join(repo.path, file)))
      .map((file) => repo.label(file)),
  );
  const listed = (start: string, patterns: string[]): string | false =>
    patterns.length > 0 && `${start}: ${[...new Set(patterns)].map((pattern) => `\`${pattern}\``).join(', ')}.`;
  const paragraphs = [
    '## Protected files',
    BUILT_IN,
    listed('So are', [...protect, ...recipes]),
    CONSEQUENCE,
    listed('You may change these freely, and the lockfile of any manifest among them', allow),
    dependencies === 'allow' && DEPENDENCIES,
  ];
  return paragraphs.filter(Boolean).join('\n\n');
}
