import type { CommandDefinition } from '../../contract/command.ts';
import { argument, operation, taskOf } from '../session.ts';

/** The commands that look at a task. */
export const lookCommands: CommandDefinition[] = [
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
        // No check has yet counted what a running agent is writing.
        const isRunning = (await project.status(id)).state === 'running';
        const report = await project.status(id, { changes: changes || isRunning });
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
    run: async (input) => (await import('../diff.ts')).showDiff(input, taskOf(input)),
  },
];
