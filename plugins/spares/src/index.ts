import { definePlugin } from '@repoyoke/core';
import { Shelf } from '@repoyoke/shelf';
import { withSparesOption } from './prepare-command.ts';

interface Options {
  keep?: number;
}

export default definePlugin<Options>({
  name: 'spares',
  apiVersion: 1,
  optionsSchema: {
    type: 'object',
    additionalProperties: false,
    properties: {
      keep: {
        description: 'How many removed worktrees to keep per repo for later tasks.',
        type: 'integer',
        minimum: 0,
        maximum: 100,
        default: 2,
      },
    },
  },
  apply(hooks, context) {
    const shelf = new Shelf(context, 'spare');
    const spares = async () => new (await import('./spares.ts')).Spares(context, shelf, context.options.keep ?? 2);

    hooks.createWorktree.tapPromise('spares', async (request) => (await spares()).fill(request));
    hooks.removeWorktree.tapPromise('spares', async (request) => (await spares()).park(request));
    hooks.diagnose.tapPromise('spares', ({ add }) => shelf.diagnose(add));
    hooks.prune.tap('spares', (request) => shelf.prune(request));
    hooks.defineCommands.tap('spares', (commands) =>
      commands.map((command) => {
        if (command.name !== 'prepare') return command;
        return withSparesOption(command, async (source, count) => (await spares()).stock(source, count));
      }),
    );
  },
});
