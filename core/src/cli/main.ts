import { inspect } from 'node:util';
import type { CommandDefinition, CommandOutput } from '../contract/command.ts';
import type { Project } from '../contract/project.ts';
import { asRepoyokeError, messageOf, RepoyokeError } from '../errors.ts';
import { hooksWithoutProject } from '../plugins/host.ts';
import { createRuntime } from '../project/create-runtime.ts';
import { projectOf } from '../project/open-project.ts';
import { emptyTrash } from '../store/trash.ts';
import { errorCode } from '../support/files.ts';
import { secretsIn } from '../support/known-secrets.ts';
import { redact } from '../support/redact.ts';
import { printable } from '../support/text.ts';
import { cleanUpCommands } from './commands/clean-up.ts';
import { lookCommands } from './commands/look.ts';
import { manyCommands } from './commands/many.ts';
import { setUpCommands } from './commands/set-up.ts';
import { workCommands } from './commands/work.ts';
import {
  globalFlagsWith,
  isForPrograms,
  parse,
  readGlobalFlags,
  withoutExecSpelling,
  type GlobalFlags,
} from './program.ts';
import { Progress } from './progress.ts';
import type { Product } from './session.ts';
import { err, hintLine, suggestion, suggestWith } from './style.ts';

/** Of what `--json` prints. */
const OUTPUT_VERSION = 1;

/** Runs one command line and returns its exit code. This is the only place that prints a result or an error. */
export async function main(argv: string[], product: Product): Promise<number> {
  let unwritten: unknown;
  // A reader that has seen enough, such as `head`, is no failure. No failed write may stop a landing half-way.
  process.stdout.on('error', (error) => (unwritten ??= errorCode(error) === 'EPIPE' ? undefined : error));
  process.stderr.on('error', () => {});
  const exitCode = await runAndPrint(argv, product);
  await new Promise((done) => process.stdout.write('', () => setImmediate(done)));
  if (!unwritten) return exitCode;
  const error = new RepoyokeError('unexpected', `The output could not be written: ${messageOf(unwritten)}`, {
    hints: ['The command itself ran to its end. See where things stand with repoyoke status.'],
  });
  await printError(error);
  return exitCode || error.exitCode;
}

async function runAndPrint(given: string[], product: Product): Promise<number> {
  const argv = isForPrograms(given[0]) ? given.toSpliced(1, 0, '--') : given;
  const { flags, words } = readGlobalFlags(argv, product.builtins);
  const progress = new Progress();
  progress.verbose = flags.verbose === true;
  suggestWith(flags.locating ?? []);
  // What a plugin logs is no part of the result.
  console.log = console.info = console.debug = console.error;
  try {
    const output = await dispatch(withoutExecSpelling(argv, words), flags, product, progress).finally(() =>
      progress.stop(),
    );
    process.stdout.write(flags.json ? asJson({ ok: true, ...output.data }) : output.text);
    return 0;
  } catch (thrown) {
    const error = asRepoyokeError(thrown);
    error.message = hide(error.message);
    error.hints.splice(0, Infinity, ...error.hints.map(hide).map(suggestion));
    if (flags.json) process.stdout.write(asJson({ ok: false, ...error.report, ...error.output?.data, error }));
    else await printError(error);
    if (flags.verbose) process.stderr.write(`${printable(hide(inspect(error.cause ?? error, { depth: 0 })))}\n`);
    return error.exitCode;
  }
}

/** An error from outside any task has not been redacted yet. */
function hide(text: string): string {
  return redact(text, secretsIn(process.env));
}

export function coreCommands(progress: Progress): CommandDefinition[] {
  const groups = {
    'Do a task': workCommands(progress),
    'Look at it': lookCommands,
    'Clean up': cleanUpCommands,
    'Many tasks': manyCommands,
    'Set up': setUpCommands(),
  };
  return Object.entries(groups).flatMap(([group, commands]) => commands.map((command) => ({ ...command, group })));
}

async function dispatch(
  argv: string[],
  flags: GlobalFlags,
  product: Product,
  progress: Progress,
): Promise<CommandOutput> {
  const interruption = new AbortController();
  const options = {
    config: flags.config,
    plugins: flags.plugin,
    signal: interruption.signal,
    onProgress: progress.handle.bind(progress),
  };
  // Help and completion work anywhere, so a project that cannot be opened matters only to the command that needs it.
  const opened = isOnlyHelp(argv)
    ? new RepoyokeError('usage', 'No project was opened.')
    : await createRuntime(product.builtins, options).catch(asRepoyokeError);
  const hooks = opened instanceof Error ? await hooksWithoutProject(product.builtins) : opened.hooks;
  const commands = checkCommands(hooks.defineCommands.call(coreCommands(progress)));

  let invocation: ReturnType<typeof parse>;
  try {
    invocation = parse(argv, commands, product.version, globalFlagsWith(product.builtins));
  } catch (error) {
    // The command may be that of a plugin which failed to load.
    throw opened instanceof Error && opened.kind === 'config' && asRepoyokeError(error).reason === 'unknownCommand'
      ? opened
      : error;
  }
  if ('text' in invocation) return { data: invocation, text: invocation.text };

  if (!(opened instanceof Error) && opened.config.repos.length > 0) {
    progress.repoWidth = Math.max(...[opened.config.project, ...opened.config.repos].map(({ name }) => name.length));
  }
  stopOnSignals(interruption, progress);
  process.on('unhandledRejection', (error) => {
    progress.handle({
      type: 'warning',
      text: `Stopping, since a plugin failed outside its hooks: ${messageOf(error)}`,
    });
    progress.handle({ type: 'debug', text: inspect(error) });
    interruption.abort();
  });
  const { command, args, options: given } = invocation;
  const running = command.run({
    args,
    options: given,
    rest: argv.includes('--') ? argv.slice(argv.indexOf('--') + 1) : [],
    json: flags.json === true,
    get project(): Project {
      if (opened instanceof Error) throw opened;
      return projectOf(opened);
    },
  });
  // A plugin's command can trash things too, outside any task.
  return opened instanceof Error ? running : running.finally(() => emptyTrash(opened.store));
}

/** The first signal lets a running task stop its agent and run the guards. With nothing to wind up, it ends us at once. */
function stopOnSignals(interruption: AbortController, progress: Progress): void {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, async function onSignal() {
      // Ctrl-C in an interactive agent is meant for the agent.
      if (signal === 'SIGINT' && progress.isHandedOver) return;
      if (progress.hasStarted && !interruption.signal.aborted) {
        progress.handle({ type: 'warning', text: 'Stopping. The work is kept. A second Ctrl-C stops at once.' });
        return interruption.abort();
      }
      progress.stop();
      (await import('../process/supervise.ts')).killSupervised();
      process.off(signal, onSignal).kill(process.pid, signal);
    });
  }
}

/** These answer without reading any config. `repoyoke help` reads it, and so lists its plugins' commands too. */
function isOnlyHelp(argv: string[]): boolean {
  return argv.length === 1 && ['--help', '-h', '--version'].includes(argv[0]!);
}

function checkCommands(commands: CommandDefinition[]): CommandDefinition[] {
  const twice = commands.find(({ name }, position) => commands.findIndex((other) => other.name === name) < position);
  if (!twice) return commands;
  throw new RepoyokeError('config', `Two commands are named "${twice.name}".`, {
    hints: ['A defineCommands tap that replaces a command must leave the old one out of its list.'],
  });
}

function asJson(content: object): string {
  return `${JSON.stringify({ version: OUTPUT_VERSION, ...content }, null, 2)}\n`;
}

async function printError({ message, hints, report, output, kind }: RepoyokeError): Promise<void> {
  if (output) process.stdout.write(output.text);
  else if (report && kind !== 'usage' && report.repos.length > 0) {
    process.stdout.write((await import('./render.ts')).renderOutcome(report, { failed: true }));
  }
  const advice = hints.map((hint) => `${hintLine(err, hint)}\n`);
  process.stderr.write(`${err.red('error:')} ${printable(message).replaceAll('\n', '\n  ')}\n${advice.join('')}`);
}
