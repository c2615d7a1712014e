import { Command, CommanderError, Option } from 'commander';
import type { CommandDefinition, CommandInput, CommandOption } from '../contract/command.ts';
import type { Plugin } from '../contract/plugin.ts';
import { RepoyokeError } from '../errors.ts';

export interface GlobalFlags {
  plugin?: string[];
  /** The words that another command needs to find the same project. */
  locating?: string[];
  config?: string;
  json?: boolean;
  verbose?: boolean;
}

export type Invocation =
  | { command: CommandDefinition; args: CommandInput['args']; options: CommandInput['options'] }
  /** Help or the version. */
  | { text: string };

export const GLOBAL_FLAGS: CommandOption[] = [
  {
    flags: '--plugin <spec>',
    description: 'add a plugin by name or path; SPEC=<json> gives options, SPEC=false drops it',
    repeats: true,
  },
  { flags: '--config <file>', description: 'use this config file' },
  { flags: '--json', description: 'print one JSON object' },
  { flags: '--verbose', description: 'show every git call, and stack traces' },
];

/** Such a command is left out of the help, and none of its words is read as a flag. */
export function isForPrograms(name = ''): boolean {
  return name.startsWith('__');
}

export function globalFlagsWith(builtins: Plugin[]): CommandOption[] {
  return [...GLOBAL_FLAGS, ...builtins.flatMap(({ flags = [] }) => flags)];
}

/** A built-in's own flag is short for `--plugin` with that option. */
function withPluginOptions(given: GlobalFlags & Record<string, unknown>, builtins: Plugin[]): GlobalFlags {
  const used = builtins
    .flatMap(({ name, flags = [] }) => flags.map((flag) => ({ name, option: new Option(flag.flags) })))
    .map(({ name, option }) => ({ name, flag: option.long!, key: option.attributeName() }))
    .filter(({ key }) => given[key] !== undefined);
  const specs = used.map(({ name, key }) => `${name}=${JSON.stringify({ [key]: given[key] })}`);
  const words = used.flatMap(({ flag, key }) => (given[key] === true ? [flag] : [flag, String(given[key])]));
  const locating = [...(given.config ? ['--config', given.config] : []), ...words];
  return { ...given, plugin: [...specs, ...(given.plugin ?? [])], locating };
}

/** These decide which commands there are, so they are read first. What is wrong with them is reported later. */
export function readGlobalFlags(argv: string[], builtins: Plugin[]): { flags: GlobalFlags; words: string[] } {
  const reader = withOptions(new Command(), globalFlagsWith(builtins))
    .exitOverride()
    .configureOutput({ writeErr() {} });
  try {
    const { operands } = reader.parseOptions(argv);
    return { flags: withPluginOptions(reader.opts(), builtins), words: operands };
  } catch {
    return { flags: reader.opts(), words: [] };
  }
}

/** `exec run --worktree`, `exec release` and `exec worktree <command>` are other spellings, with `--task <id>` too. */
export function withoutExecSpelling(argv: string[], [first, second]: string[]): string[] {
  if (first !== 'exec') return argv;
  const at = argv.indexOf('exec');
  const rest = [...argv.slice(0, at), ...argv.slice(at + 1)];
  if (second === 'worktree') rest.splice(rest.indexOf('worktree', at), 1);
  return rest.filter((word) => word !== '--worktree' && word !== '--task').map((word) => word.replace(/^--task=/, ''));
}

export function parse(
  argv: string[],
  commands: CommandDefinition[],
  version: string,
  flags = GLOBAL_FLAGS,
): Invocation {
  let text = '';
  let invocation: Invocation | undefined;
  let current = 'repoyoke';
  const collect = (more: string): void => void (text += more);
  const program = withOptions(new Command('repoyoke'), flags)
    .description('One task, several git repositories, any coding agent.')
    .version(version, '--version', 'print the version')
    .commandsGroup('More:')
    .helpCommand('help [command]', "Show help, with the commands of the project's plugins")
    .exitOverride()
    .configureOutput({ writeOut: collect, writeErr: collect, outputError() {} })
    .configureHelp({ showGlobalOptions: true, subcommandTerm: (command) => command.name() })
    .addHelpText(
      'after',
      '\nExample:\n  repoyoke init ../api ../web\n  repoyoke run T-1 --prompt "rename the token field"',
    )
    .hook('preSubcommand', (_program, command) => void (current += ` ${command.name()}`));

  for (const definition of commands) {
    const command = program
      .command(definition.name, { hidden: isForPrograms(definition.name) })
      .description(definition.summary)
      .aliases(definition.aliases ?? [])
      .helpGroup(`${definition.group ?? 'More'}:`);
    // The list of commands needs no more, and setting up every flag of each takes milliseconds.
    if (![definition.name, ...(definition.aliases ?? [])].some((name) => argv.includes(name))) continue;
    for (const name of definition.arguments ?? []) command.argument(name);
    withOptions(command, definition.options ?? [])
      .addHelpText('after', `\nExample:\n  ${definition.example}`)
      .action(() => void (invocation = { command: definition, args: command.processedArgs, options: command.opts() }));
  }

  try {
    program.parse(argv, { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0 || error.code === 'commander.help') return { text };
    const message = error.message
      .replace(/^error: (.)/, (_, first: string) => first.toUpperCase())
      .replace(/\n\((.*)\)/, '. $1');
    throw new RepoyokeError('usage', message, {
      reason: error.code.replace('commander.', ''),
      hints: [`${current} --help`],
    });
  }
  return invocation!;
}

function withOptions(command: Command, options: CommandOption[]): Command {
  for (const { flags, description, repeats } of options) {
    const option = new Option(flags, repeats ? `${description} (repeats)` : description);
    command.addOption(
      repeats ? option.argParser((value: string, earlier: string[] = []) => [...earlier, value]) : option,
    );
  }
  return command;
}
