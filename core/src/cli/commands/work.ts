import type { CommandDefinition, CommandInput, CommandOption } from '../../contract/command.ts';
import { AGENT_FLAGS, FLAGS, readRequest } from '../request-flags.ts';
import { argument, outcome, taskOf, type Session } from '../session.ts';

const REASON: CommandOption = { flags: '--reason <text>', description: 'why, for the evidence' };

/** The commands that take a task from its prompt to its landing. */
export function workCommands({ progress }: Session): CommandDefinition[] {
  return [
    {
      name: 'run',
      arguments: ['<task>'],
      summary: 'Do a whole task: prepare, agent, check, commit, merge, remove',
      options: [...AGENT_FLAGS, FLAGS.repos, FLAGS.message, FLAGS.noMerge, FLAGS.reset],
      example: 'repoyoke run T-1 --prompt "rename the token field in the API and the web app"',
      run: async (input) => outcome(input.project.run(taskOf(input), await readRequest(input))),
    },
    {
      name: 'resume',
      arguments: ['[task]'],
      summary: 'Go on from where a task stands',
      options: [...AGENT_FLAGS, FLAGS.message, FLAGS.noMerge],
      example: 'repoyoke resume T-1 --prompt "also update the docs"',
      run: async (input) => outcome(input.project.resume(taskOf(input), await readRequest(input))),
    },
    {
      name: 'prepare',
      arguments: ['[task]'],
      summary: 'Make a worktree in every repo, and set them up',
      options: [FLAGS.repos, FLAGS.reset],
      example: 'repoyoke prepare T-1 --repos api,web',
      run: async (input) => outcome(input.project.prepare(taskOf(input), await readRequest(input))),
    },
    {
      name: 'add',
      arguments: ['<task>', '<repo>'],
      summary: 'Give a task a declared repo that was left out',
      example: 'repoyoke add T-1 web',
      run: (input) => outcome(input.project.add(taskOf(input), argument(input, 1))),
    },
    {
      name: 'agent',
      arguments: ['[task]'],
      summary: 'Run the agent once, then the guards; interactive without a prompt',
      options: AGENT_FLAGS,
      example: 'repoyoke agent T-1',
      async run(input) {
        const request = await readRequest(input);
        const interactive = request.prompt === undefined && process.stdin.isTTY && process.stdout.isTTY && !input.json;
        if (interactive) progress.handOverTerminal();
        return outcome(input.project.agent(taskOf(input), { ...request, interactive }));
      },
    },
    {
      name: 'check',
      arguments: ['[task]'],
      summary: 'Run the guards, then the validations',
      example: 'repoyoke check T-1',
      run: (input) => outcome(input.project.check(taskOf(input))),
    },
    {
      name: 'accept',
      arguments: ['<task>', '<finding...>'],
      summary: 'Allow exactly what a finding is about',
      options: [REASON],
      example: 'repoyoke accept T-1 api:package.json --reason "needs the new client"',
      run: (input) => outcome(input.project.accept(...decision(input))),
    },
    {
      name: 'revert',
      arguments: ['<task>', '<finding...>'],
      summary: 'Undo what a finding is about, after saving it',
      options: [REASON],
      example: 'repoyoke revert T-1 api:package.json',
      run: (input) => outcome(input.project.revert(...decision(input))),
    },
    {
      name: 'commit',
      arguments: ['[task]'],
      summary: 'Check, then commit every changed repo',
      options: [FLAGS.message],
      example: 'repoyoke commit T-1 -m "Rename the token field"',
      run: async (input) => outcome(input.project.commit(taskOf(input), await readRequest(input))),
    },
    {
      name: 'sync',
      arguments: ['[task]'],
      summary: "Merge each integration branch into the task's worktrees",
      example: 'repoyoke sync T-1',
      run: (input) => outcome(input.project.sync(taskOf(input))),
    },
    {
      name: 'merge',
      arguments: ['[task]'],
      summary: 'Check, then land every repo',
      options: [{ flags: '--dry-run', description: 'show what each repo would get' }],
      example: 'repoyoke merge T-1 --dry-run',
      async run(input) {
        const dryRun = input.options.dryRun === true;
        const merging = input.project.merge(taskOf(input), { dryRun });
        if (!dryRun) return outcome(merging);
        const report = await merging;
        return { data: report, text: (await import('../render.ts')).renderPlan(report.task, report.plan) };
      },
    },
  ];
}

function decision(input: CommandInput): [string, string[], { reason?: string }] {
  return [taskOf(input), input.args[1] as string[], { reason: input.options.reason as string | undefined }];
}
