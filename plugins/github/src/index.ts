import { definePlugin, RepoyokeError } from '@repoyoke/core';
import type { CommandDefinition, TaskReport } from '@repoyoke/core';
import type { Context, Options } from './hub.ts';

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

function takingIssue(run: CommandDefinition, context: Context): CommandDefinition {
  const flag = { flags: '--issue <number or URL>', description: 'the prompt from a GitHub issue; --prompt adds to it' };
  return {
    ...run,
    options: [...(run.options ?? []), flag],
    async run(input) {
      const { issue, ...options } = input.options;
      if (typeof issue !== 'string') return run.run(input);
      if (options.promptFile !== undefined)
        throw new RepoyokeError('usage', '--issue and --prompt-file are both given.', { hints: ['Keep one of them.'] });
      const [{ promptFor }, { Hub }] = await Promise.all([import('./issue.ts'), import('./hub.ts')]);
      const prompt = await promptFor(issue, options.prompt as string | undefined, input.project, new Hub(context));
      return run.run({ ...input, options: { ...options, prompt } });
    },
  };
}

function prCommand(context: Context): CommandDefinition {
  return {
    name: 'pr',
    arguments: ['[task]'],
    summary: 'Check a task, push it, and open or update a pull request in each changed repo',
    options: [
      { flags: '--title <text>', description: "the title, in place of the task's id and the start of its prompt" },
      { flags: '--draft', description: 'open new pull requests as drafts' },
      { flags: '--follow', description: 'watch checks and reviews, and give failures and comments to the agent' },
      { flags: '--merge', description: 'with --follow: merge them once all are ready, then clean up' },
      { flags: '--attempts <count>', description: 'with --follow: the agent runs that it may spend; 0 only watches' },
      { flags: '--include-unpushed', description: 'also push your own commits that the task starts from' },
      { flags: '--include-records', description: "push a public project's plan and result that tell of private repos" },
    ],
    example: 'repoyoke pr T-1 --follow --merge --attempts 3',
    run: async (input) => (await import('./pr.ts')).pr(input, context),
  };
}

export default definePlugin<Options>({
  name: 'github',
  apiVersion: 1,
  optionsSchema: {
    type: 'object',
    additionalProperties: false,
    properties: {
      poll_seconds: {
        description: 'The shortest pause of `pr --follow`. While nothing changes it grows to 12 times that.',
        type: 'number',
        exclusiveMinimum: 0,
        maximum: 3600,
        default: 5,
      },
      merge_method: {
        description: "How `--merge` merges. By default as each repository's merge button would.",
        enum: ['merge', 'squash', 'rebase'],
      },
    },
  },
  apply(hooks, context) {
    hooks.defineCommands.tap('github', (commands) => [
      ...commands
        .map((command) => (command.name === 'run' ? takingIssue(command, context) : command))
        .map((command) => (FINISHING.includes(command.name) ? pointingToPr(command) : command)),
      prCommand(context),
    ]);
  },
});
