import { spawn, type StdioOptions } from 'node:child_process';
import { RepoyokeError } from '@repoyoke/core';
import type { CommandDefinition, CommandInput, CommandOutput, PluginContext } from '@repoyoke/core';
import { listSome, nextLine, out, paragraphs, showCommand } from '@repoyoke/core/helpers';
import { replay } from './ending.ts';
import { runAsJob, type Message, type UnderWay } from './job.ts';

/** The name that the background process gets. Unlike a variable, it is not handed down to agents. */
const PROCESS_NAME = 'repoyoke-detached';

/** Starts this very command line again in a session of its own, so that a request is checked by the code that runs it. */
export async function detach(
  command: CommandDefinition,
  input: CommandInput,
  context: PluginContext,
): Promise<CommandOutput> {
  if (process.argv0 === PROCESS_NAME) return runAsJob(command, input, context);
  if (command.name === 'pr' && !input.options.follow)
    throw new RepoyokeError('usage', '--detach needs --follow.', { hints: ['repoyoke pr <task> --follow --detach'] });

  const child = spawn(process.execPath, [...process.execArgv, ...process.argv.slice(1)], {
    argv0: PROCESS_NAME,
    detached: true,
    stdio: streamsFor(input),
  });
  const answer = await new Promise<Exclude<Message, { warning: string }> | undefined>((resolve, reject) => {
    child.on('message', (message: Message) =>
      'warning' in message ? context.warn(message.warning) : resolve(message),
    );
    child.on('error', reject).on('disconnect', () => resolve(undefined));
  });
  child.unref();
  if (answer) return 'ending' in answer ? replay(answer.ending) : describe(input, answer, child.pid!);
  throw new RepoyokeError('unexpected', 'The background process ended before it began.', {
    hints: ['Run the command without --detach to see why.'],
  });
}

/** It gets none of the caller's streams, which would keep a pipeline or ssh waiting, but for those that it must read. */
function streamsFor({ args, options }: CommandInput): StdioOptions {
  const streams: (number | 'ignore')[] = ['ignore', 'ignore', 'ignore'];
  for (const file of [options.promptFile, ...args].map(String)) {
    const descriptor = /^(-|\/dev\/stdin)$/.test(file) ? '0' : /^\/(?:dev|proc\/self)\/fd\/(\d+)$/.exec(file)?.[1];
    if (descriptor) streams[Number(descriptor)] = Number(descriptor);
  }
  return [...Array.from(streams, (stream) => stream ?? 'ignore'), 'ipc'];
}

async function describe(
  { project }: CommandInput,
  { started, waiting, isBatch }: UnderWay,
  pid: number,
): Promise<CommandOutput> {
  const tasks = await Promise.all(started.map((id) => project.status(id)));
  const next = showCommand(['repoyoke', 'wait', ...started, ...waiting]);
  return {
    data: { ...(isBatch ? { tasks, waiting } : tasks[0]), pid, next },
    text: paragraphs(
      `${out.bold(listSome(started))} running in the background${waiting.length > 0 ? `; then ${listSome(waiting)}` : ''}`,
      `${nextLine('repoyoke status --watch')}\n${nextLine(next)}`,
    ),
  };
}
