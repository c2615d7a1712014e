import type { CommandDefinition, CommandInput, CommandOption } from '../../contract/command.ts';
import { RepoyokeError } from '../../errors.ts';
import type { Progress } from '../progress.ts';
import { AGENT_FLAGS, FLAGS, readRequest, START_FLAGS } from '../request-flags.ts';
import { argument, operation, outcome, taskOf } from '../session.ts';

const REASON: CommandOption = { flags: '--reason <text>', description: 'why, for the evidence' };

/** The commands that take a task from its prompt to its landing. */
export function workCommands(progress: Progress): CommandDefinition[] {
  return [
    {
      ...operation('run'),
      arguments: ['[task]'],
      options: [
        ...AGENT_FLAGS,
        ...START_FLAGS,
        FLAGS.message,
        FLAGS.repoMessage,
        FLAGS.attempts,
        FLAGS.noMerge,
        FLAGS.reset,
      ],
      example: 'repoyoke run T-1 --prompt "rename the token field in the API and the web app"',
      async run(input) {
        const request = await readRequest(input);
        if (request.prompt === undefined && argument(input, 0) === undefined)
          throw (await import('../../task/request.ts')).missingPrompt('run');
        const id = argument(input, 0) ?? (await input.project.newTaskId(request.prompt!));
        return outcome(input.project.run(id, request));
      },
    },
    {
      ...operation('resume'),
      arguments: ['[task]'],
      options: [...AGENT_FLAGS, FLAGS.message, FLAGS.repoMessage, FLAGS.attempts, FLAGS.noMerge],
      example: 'repoyoke resume T-1 --prompt "also update the docs"',
      run: async (input) => outcome(input.project.resume(taskOf(input), await readRequest(input))),
    },
    {
      ...operation('stop'),
      arguments: ['[task]'],
      example: 'repoyoke stop T-1',
      run: (input) => outcome(input.project.stop(taskOf(input))),
    },
    {
      ...operation('prepare'),
      arguments: ['[task]'],
      options: [...START_FLAGS, FLAGS.reset],
      example: 'repoyoke prepare T-1 --repos api,web',
      run: async (input) => outcome(input.project.prepare(taskOf(input), await readRequest(input))),
    },
    {
      ...operation('add'),
      arguments: ['<task>', '<repo>'],
      example: 'repoyoke add T-1 web',
      run: (input) => outcome(input.project.add(taskOf(input), argument(input, 1))),
    },
    {
      ...operation('agent'),
      arguments: ['[task]'],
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
      ...operation('check'),
      arguments: ['[task]'],
      example: 'repoyoke check T-1',
      run: (input) => outcome(input.project.check(taskOf(input))),
    },
    {
      ...operation('accept'),
      arguments: ['<task>', '<finding...>'],
      options: [REASON],
      example: 'repoyoke accept T-1 api:package.json --reason "needs the new client"',
      run: (input) => outcome(input.project.accept(...decision(input))),
    },
    {
      ...operation('revert'),
      arguments: ['<task>', '<finding...>'],
      options: [REASON],
      example: 'repoyoke revert T-1 api:package.json',
      run: (input) => outcome(input.project.revert(...decision(input))),
    },
    {
      ...operation('commit'),
      arguments: ['[task]'],
      options: [FLAGS.message, FLAGS.repoMessage],
      example: 'repoyoke commit T-1 -m "Rename the token field"',
      run: async (input) => outcome(input.project.commit(taskOf(input), await readRequest(input))),
    },
    {
      ...operation('sync'),
      arguments: ['[task]'],
      example: 'repoyoke sync T-1',
      run: (input) => outcome(input.project.sync(taskOf(input))),
    },
    {
      ...operation('merge'),
      arguments: ['[task...]'],
      options: [
        { flags: '--dry-run', description: 'show what each repo would get' },
        { ...FLAGS.repos, description: 'commit and land only these repos, and leave the task open' },
      ],
      example: 'repoyoke merge T-1 --dry-run',
      async run(input) {
        const dryRun = input.options.dryRun === true;
        const { repos } = await readRequest(input);
        const ids = [...new Set(input.args[0] as string[])];
        if (ids.length > 1 && (dryRun || repos))
          throw new RepoyokeError('usage', '--dry-run and --repos take one task.', {
            hints: [`repoyoke merge ${ids[0]} --help`],
          });
        if (ids.length > 1)
          return (await import('../render-many.ts')).batchOutput(await input.project.mergeMany(ids), 'repoyoke status');
        const merging = input.project.merge(input.project.taskId(ids[0]), { dryRun, repos });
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
