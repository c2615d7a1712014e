import type { Project } from './project.ts';

export interface CommandOption {
  /** As commander spells it: `--repos <names>`, `-m, --message <text>`, `--no-merge`. */
  flags: string;
  description: string;
  /** Collects every use into an array. */
  repeats?: boolean;
}

export interface CommandInput {
  project: Project;
  /** The positional arguments in order. A variadic one is an array. */
  args: (string | string[] | undefined)[];
  /** By camel-cased long name. */
  options: Record<string, string | string[] | boolean | undefined>;
  /** The words after `--`. They are at the end of `args` too. */
  rest: string[];
  json: boolean;
}

export interface CommandOutput {
  /** Printed with `--json`, beside `version` and `ok`. */
  data: object;
  /** Printed otherwise. Pass what users or agents wrote through `printable` first. */
  text: string | Uint8Array;
}

export interface CommandDefinition {
  name: string;
  /** As commander spells them: `<task>`, `[task]`, `<finding...>`. */
  arguments?: string[];
  /** Other names that people may try. */
  aliases?: string[];
  /** Its heading in `--help`. */
  group?: string;
  summary: string;
  options?: CommandOption[];
  example: string;
  run(input: CommandInput): Promise<CommandOutput>;
}
