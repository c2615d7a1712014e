import { definePlugin } from '@repoyoke/core';
import type { CommandDefinition, TaskReport } from '@repoyoke/core';

const FINISHING = ['run', 'resume', 'remove'];

/** A finished task has no next step of its own, but a branch that it kept is waiting for a pull request. */
function pointingToPr(command: CommandDefinition): CommandDefinition {
  return {
    ...command,
    async run(input) {
      const output = await command.run(input);
      const { task, state, repos } = output.data as TaskReport;
      if (state !== 'done' || !repos.some(({ integration, landed }) => integration === 'branch' && landed))
        return output;
      const next = `repoyoke pr ${task}`;
      return { data: { ...output.data, next }, text: `${String(output.text)}next: ${next}\n` };
    },
  };
}

export default definePlugin({
  name: 'github',
  apiVersion: 1,
  apply(hooks, context) {
    hooks.defineCommands.tap('github', (commands) => [
      ...commands.map((command) => (FINISHING.includes(command.name) ? pointingToPr(command) : command)),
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
