import { definePlugin } from '@repoyoke/core';

export default definePlugin({
  name: 'init',
  apiVersion: 1,
  apply(hooks, context) {
    hooks.defineCommands.tap('init', (commands) => [
      ...commands,
      {
        name: 'init',
        group: 'Set up',
        arguments: ['[path...]'],
        summary: 'Write a commented config for this project and the given repos',
        options: [{ flags: '--pr', description: 'keep branches for pull requests, and merge nothing here' }],
        example: 'repoyoke init ../api ../web',
        run: async (input) => (await import('./init.ts')).init(input, context),
      },
    ]);
  },
});
