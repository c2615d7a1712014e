import { definePlugin, type CommandDefinition } from '@repoyoke/core';

const worktrees = () => import('./worktrees.ts');

const COMMANDS: CommandDefinition[] = [
  {
    name: 'diff',
    summary: 'Show one patch over all repos, new files included',
    arguments: ['[task]'],
    options: [{ flags: '--stat', description: 'list the files and their line counts instead' }],
    example: 'repoyoke diff T-1 --stat',
    run: async (input) => (await import('./diff.ts')).showDiff(input),
  },
  {
    name: 'logs',
    arguments: ['[task]'],
    summary: "Show the agent's runs",
    options: [
      { flags: '-f, --follow', description: 'keep showing it until the task stops running' },
      { flags: '--raw', description: 'the full output of the latest run, as the agent printed it' },
    ],
    example: 'repoyoke logs T-1 --follow',
    run: async (input) => (await import('./logs.ts')).showLogs(input),
  },
  {
    name: 'path',
    arguments: ['[task]', '[repo]'],
    summary: "Print the path of a task's worktree; by default the project's",
    example: 'cd "$(repoyoke path T-1 api)"',
    run: async (input) => (await worktrees()).showPath(input),
  },
  {
    name: 'foreach',
    arguments: ['[task]', '[command...]'],
    summary: "Run the command after -- in every worktree, with the task's variables",
    example: 'repoyoke foreach T-1 -- git status --short',
    run: async (input) => (await worktrees()).runInEach(input),
  },
  {
    name: 'open',
    arguments: ['[task]'],
    summary: 'Write a .code-workspace file for the task, and print its path',
    example: 'code "$(repoyoke open T-1)"',
    run: async (input) => (await worktrees()).writeWorkspace(input),
  },
];

export default definePlugin({
  name: 'task-tools',
  apiVersion: 1,
  apply(hooks) {
    hooks.defineCommands.tap('task-tools', (commands) => [
      ...commands,
      ...COMMANDS.map((command) => ({ ...command, group: 'Look at it' })),
    ]);
  },
});
