import type { CommandDefinition } from '../../contract/command.ts';
import { argument } from '../session.ts';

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
];
