import { userPath } from '../../config/locate.ts';
import type { CommandDefinition } from '../../contract/command.ts';
import { showCommand } from '../../support/text.ts';
import { FLAGS, readDuration, readRequest } from '../request-flags.ts';
import { argument, operation } from '../session.ts';

export const manyCommands: CommandDefinition[] = [
  {
    ...operation('batch'),
    arguments: ['<file>'],
    options: [
      { flags: '--jobs <n>', description: 'how many at once; default: one per core' },
      FLAGS.timeout,
      FLAGS.attempts,
      { flags: '--backoff <time>', description: 'the first wait after a rate limit; default: 15s' },
    ],
    example: 'repoyoke batch tasks.yaml --jobs 4',
    async run(input) {
      const { project, options } = input;
      const { readBatchFile } = await import('../../many/batch-file.ts');
      const tasks = await readBatchFile(userPath(argument(input, 0), process.cwd(), process.env), process.env);
      const { timeoutMs, attempts } = await readRequest(input);
      const report = await project.batch(tasks, {
        jobs: options.jobs === undefined ? undefined : Number(options.jobs),
        timeoutMs,
        attempts,
        backoffMs: await readDuration('--backoff', options.backoff as string | undefined),
      });
      return (await import('../render-many.ts')).batchOutput(
        report,
        showCommand(['repoyoke', 'batch', argument(input, 0)]),
      );
    },
  },
  {
    ...operation('trial'),
    arguments: ['<task>'],
    options: [
      { ...FLAGS.provider, description: 'an agent to try', repeats: true },
      FLAGS.prompt,
      FLAGS.promptFile,
      FLAGS.target,
      FLAGS.allow,
      FLAGS.allowDependencies,
      FLAGS.timeout,
      FLAGS.repos,
      FLAGS.message,
      FLAGS.reset,
    ],
    example: 'repoyoke trial T-1 --provider <a> --provider <b> --prompt-file task.md',
    async run(input) {
      const { provider = [], ...request } = await readRequest(input);
      const report = await input.project.trial(argument(input, 0), { ...request, providers: [provider].flat() });
      return (await import('../render-many.ts')).trialOutput(report);
    },
  },
];
