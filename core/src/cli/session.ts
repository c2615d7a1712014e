import type { CommandDefinition, CommandInput, CommandOutput } from '../contract/command.ts';
import type { Plugin } from '../contract/plugin.ts';
import type { TaskReport } from '../contract/report.ts';
import { OPERATIONS, type OperationName } from '../project/operations.ts';

/** What the installed product brings to core. */
export interface Product {
  version: string;
  builtins: Plugin[];
}

/** A positional argument that commander has made sure of, or that may be left out. */
export function argument({ args }: CommandInput, position: number): string {
  return args[position] as string;
}

/** The first argument, or the task that the working directory is in. */
export function taskOf(input: CommandInput): string {
  return input.project.taskId(argument(input, 0));
}

export async function outcome(pending: Promise<TaskReport>): Promise<CommandOutput> {
  const report = await pending;
  const { renderOutcome } = await import('./render.ts');
  return { data: report, text: renderOutcome(report) };
}

/** What a command takes from the table of operations. */
export function operation(name: OperationName): Pick<CommandDefinition, 'name' | 'summary'> {
  return { name, summary: OPERATIONS[name].summary };
}
