import { RepoyokeError, type CommandDefinition, type PluginContext } from '@repoyoke/core';
import type { Options } from './names.ts';

const QUALIFIED = /^([^:]+):([^:]+)$/;

/** A folder or a branch cannot hold the colon of `prj-0001:T-1`, so only the commits' trailer keeps it. */
export function withQualifiedIds(command: CommandDefinition, context: PluginContext<Options>): CommandDefinition {
  if (!/^[<[]task\b/.test(command.arguments?.[0] ?? '')) return command;
  const startsTask = command.options?.some(({ flags }) => flags.startsWith('--reference '));
  const plain = (id: string): string => id.replace(QUALIFIED, '$1-$2');
  return {
    ...command,
    run(input) {
      const [given] = input.args;
      if (startsTask && typeof given === 'string' && QUALIFIED.test(given)) {
        refuseOtherProject(given, context.options.project);
        input.options.reference ??= given;
      }
      if (given) input.args[0] = typeof given === 'string' ? plain(given) : given.map(plain);
      return command.run(input);
    },
  };
}

/** The task would get the repos and validations of a project that it is not of. */
function refuseOtherProject(id: string, chosen: string | undefined): void {
  const [project] = id.split(':');
  if (chosen === undefined || chosen === project) return;
  throw new RepoyokeError('usage', `${id} is a task of ${project}, and the chosen project is ${chosen}.`, {
    hints: [`Add --project ${project}.`],
  });
}
