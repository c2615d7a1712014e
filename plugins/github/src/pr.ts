import { RepoyokeError } from '@repoyoke/core';
import type { CommandInput, CommandOutput } from '@repoyoke/core';
import { follow } from './follow/follow.ts';
import { Hub } from './hub.ts';
import type { Context } from './hub.ts';
import { outputOf, rowOf } from './proposal.ts';
import { publish } from './publish.ts';

/** The `pr` command. */
export async function pr({ project, args, options }: CommandInput, context: Context): Promise<CommandOutput> {
  const hub = new Hub(context);
  const request = {
    id: project.taskId(args[0] as string | undefined),
    title: (options.title as string | undefined) || undefined,
    draft: options.draft === true,
    includeUnpushed: options.includeUnpushed === true,
    includeRecords: options.includeRecords === true,
  };
  if (options.follow) {
    const attempts = readAttempts(options.attempts as string | undefined) ?? project.config.attempts;
    return follow({ project, hub, request, attempts, merge: options.merge === true });
  }
  const stray = ['merge', 'attempts'].find((name) => options[name] !== undefined);
  if (stray) {
    throw new RepoyokeError('usage', `--${stray} goes with --follow.`, {
      hints: [`repoyoke pr ${request.id} --follow --${stray}${stray === 'merge' ? '' : ' <count>'}`],
    });
  }
  const { report, proposals } = await publish(project, request, hub);
  return outputOf(report, proposals.map(rowOf));
}

function readAttempts(given: string | undefined): number | undefined {
  if (given === undefined) return undefined;
  if (/^\d+$/.test(given)) return Number(given);
  throw new RepoyokeError('usage', `--attempts ${given} is not a whole number.`, { hints: ['Try --attempts 3.'] });
}
