import type { CommandDefinition, CommandInput, CommandOutput } from '../contract/command.ts';
import type { Plugin } from '../contract/plugin.ts';
import type { TaskReport } from '../contract/report.ts';
import { OPERATIONS, type OperationName } from '../project/operations.ts';
import type { Runtime } from '../runtime.ts';
import type { Progress } from './progress.ts';

/** What the installed product brings to core. */
export interface Product {
  version: string;
  builtins: Plugin[];
}

/** What core's own commands reach beside their input. */
export interface Session {
  product: Product;
  progress: Progress;
  /** Throws why the project could not be opened, if so. */
  runtime(): Runtime;
  commands(): CommandDefinition[];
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
