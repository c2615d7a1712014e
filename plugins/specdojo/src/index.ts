import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { definePlugin, RepoyokeError } from '@repoyoke/core';
import { CONFIG_FILE, type Options } from './names.ts';
import { withQualifiedIds } from './task-ids.ts';

export default definePlugin<Options>({
  name: 'specdojo',
  apiVersion: 1,
  optionsSchema: {
    type: 'object',
    additionalProperties: false,
    properties: {
      project: {
        type: 'string',
        description:
          'The project to read, as `--project` gives it. Default: `SPECDOJO_PROJECT`, `current_project`, the first.',
      },
    },
  },
  flags: [{ flags: '--project <id>', description: 'which project of a SpecDojo config' }],

  async findConfig(request) {
    const file = join(request.top, CONFIG_FILE);
    if (!existsSync(file) || (request.file ?? file) !== file) return undefined;
    return (await import('./read-config.ts')).readConfig(file, request);
  },

  apply(hooks, context) {
    // Last, so that every other plugin's commands get the plain id too.
    hooks.defineCommands.tap({ name: 'specdojo', stage: Infinity }, (commands) =>
      commands.map((command) => withQualifiedIds(command, context)),
    );
    hooks.beforeStart.tap('specdojo', () => {
      const { file } = context.config;
      if (context.options.project === undefined || file?.endsWith(CONFIG_FILE)) return;
      throw new RepoyokeError('usage', `--project chooses from ${CONFIG_FILE}, and the config is ${file ?? 'none'}.`, {
        hints: ['Leave the flag out, or name that file with --config.'],
      });
    });
  },
});
