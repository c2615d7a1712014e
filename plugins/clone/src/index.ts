import { definePlugin } from '@repoyoke/core';

export default definePlugin({
  name: 'clone',
  apiVersion: 1,
  apply(hooks, context) {
    hooks.defineCommands.tap('clone', (commands) => [
      ...commands,
      {
        name: 'clone',
        group: 'Set up',
        summary: 'Clone the declared repos that are missing',
        example: 'repoyoke clone',
        run: async ({ project }) => (await import('./clone.ts')).cloneMissing(project.config, context),
      },
    ]);
  },
});
