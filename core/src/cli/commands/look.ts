import type { CommandDefinition } from '../../contract/command.ts';
import { argument, operation, taskOf, type Session } from '../session.ts';

const worktreeTools = () => import('../worktree-tools.ts');

/** The commands that look at a task, or work in its worktrees. */
export function lookCommands(session: Session): CommandDefinition[] {
  return [
    {
      name: 'status',
      aliases: ['ls', 'list'],
      arguments: ['[task]'],
      summary: 'List the tasks, or show one in full',
      options: [
        { flags: '--changes', description: 'count the changed files in each worktree now' },
        { flags: '--all', description: 'list every task, finished ones too' },
      ],
      example: 'repoyoke status --changes',
      async run(input) {
        const { project, options } = input;
        const changes = options.changes === true;
        const id = argument(input, 0) ?? (options.all ? undefined : project.currentTask);
        const { renderDetails, renderList } = await import('../render.ts');
        if (id !== undefined) {
          const report = await project.status(id, { changes });
          return { data: report, text: input.json ? '' : renderDetails(report) };
        }
        const tasks = await project.list({ changes, all: options.all === true });
        return { data: { tasks }, text: input.json ? '' : renderList(tasks, { changes }) };
      },
    },
    {
      ...operation('diff'),
      arguments: ['[task]'],
      options: [{ flags: '--stat', description: 'list the files and their line counts instead' }],
      example: 'repoyoke diff T-1 --stat',
      run: async (input) => (await worktreeTools()).showDiff(input, taskOf(input)),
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
      run: async (input) => (await import('../logs.ts')).showLogs(session.runtime(), input, taskOf(input)),
    },
    {
      name: 'path',
      arguments: ['[task]', '[repo]'],
      summary: "Print the path of a task's worktree; by default the project's",
      example: 'cd "$(repoyoke path T-1 api)"',
      run: async (input) => (await worktreeTools()).showPath(input),
    },
    {
      name: 'foreach',
      arguments: ['[task]', '[command...]'],
      summary: "Run the command after -- in every worktree, with the task's variables",
      example: 'repoyoke foreach T-1 -- git status --short',
      run: async (input) => (await worktreeTools()).runInEach(input),
    },
    {
      name: 'open',
      arguments: ['[task]'],
      summary: 'Write a .code-workspace file for the task, and print its path',
      example: 'code "$(repoyoke open T-1)"',
      run: async (input) => (await worktreeTools()).writeWorkspace(input, taskOf(input)),
    },
  ];
}
