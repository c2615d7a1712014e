import { definePlugin, type CommandDefinition } from '@repoyoke/core';

const tools = () => import('./tools.ts');

const COMMANDS: CommandDefinition[] = [
  {
    name: 'path',
    arguments: ['[task]', '[repo]'],
    summary: "Print the path of a task's worktree; by default the project's",
    example: 'cd "$(repoyoke path T-1 api)"',
    run: async (input) => (await tools()).showPath(input),
  },
  {
    name: 'foreach',
    arguments: ['[task]', '[command...]'],
    summary: "Run the command after -- in every worktree, with the task's variables",
    example: 'repoyoke foreach T-1 -- git status --short',
    run: async (input) => (await tools()).runInEach(input),
  },
  {
    name: 'open',
    arguments: ['[task]'],
    summary: 'Write a .code-workspace file for the task, and print its path',
    example: 'code "$(repoyoke open T-1)"',
    run: async (input) => (await tools()).writeWorkspace(input),
  },
];

export default definePlugin({
  name: 'worktree-tools',
  apiVersion: 1,
  apply(hooks) {
    hooks.defineCommands.tap('worktree-tools', (commands) => [
      ...commands,
      ...COMMANDS.map((command) => ({ ...command, group: 'Look at it' })),
    ]);
  },
});
