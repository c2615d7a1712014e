import { definePlugin } from '@repoyoke/core';

export default definePlugin({
  name: 'github',
  apiVersion: 1,
  apply(hooks, context) {
    hooks.defineCommands.tap('github', (commands) => [
      ...commands,
      {
        name: 'pr',
        arguments: ['[task]'],
        summary: 'Check a task, push it, and open or update a pull request in each changed repo',
        options: [
          { flags: '--title <text>', description: "the title, in place of the task's id and the start of its prompt" },
          { flags: '--draft', description: 'open new pull requests as drafts' },
        ],
        example: 'repoyoke pr T-1 --draft',
        run: async (input) => (await import('./pr.ts')).openPullRequests(input, context),
      },
    ]);
  },
});
