import { definePlugin, type CommandDefinition, type CommandOption, type PluginContext } from '@repoyoke/core';
import { ActivityLog } from './activity.ts';
import { noteCommandEnded, progressOfJob } from './jobs.ts';

const DETACHABLE = ['run', 'resume', 'batch', 'pr'];

/** The command with one more flag, which takes it another way. */
function withFlag(command: CommandDefinition, option: CommandOption, run: CommandDefinition['run']): CommandDefinition {
  return {
    ...command,
    options: [...(command.options ?? []), option],
    run: (input) => (input.options[option.flags.slice(2)] ? run(input) : command.run(input)),
  };
}

function extend(command: CommandDefinition, context: PluginContext): CommandDefinition {
  if (DETACHABLE.includes(command.name)) {
    const option = { flags: '--detach', description: 'return once it is under way, and go on in the background' };
    return withFlag(command, option, async (input) => (await import('./detach.ts')).detach(command, input, context));
  }
  if (command.name === 'status') {
    const option = { flags: '--watch', description: 'keep a live screen of the tasks until Ctrl-C' };
    return withFlag(command, option, async (input) => (await import('./watch.ts')).watch(input, context));
  }
  if (command.name !== 'stop') return command;
  return {
    ...command,
    options: [
      ...(command.options ?? []),
      { flags: '--batch', description: 'stop the whole detached batch that has the task' },
    ],
    run: async (input) => (await import('./stop.ts')).stop(command, input, context),
  };
}

export default definePlugin({
  name: 'background',
  apiVersion: 1,
  apply(hooks, context) {
    const activity = new ActivityLog(context);
    hooks.progress.tap('background', (event) => {
      progressOfJob.listener?.(event);
      activity.take(event);
    });
    hooks.afterCommand.tap('background', ({ task, report }) => {
      activity.close(task.id);
      noteCommandEnded(context, report);
    });

    hooks.defineCommands.tap('background', (commands) => [
      ...commands,
      {
        name: 'wait',
        arguments: ['<task...>'],
        group: 'Do a task',
        summary: 'Wait until the tasks have stopped running, and exit as their commands did',
        example: 'repoyoke wait T-1 T-2',
        run: async (input) => (await import('./wait.ts')).wait(input, context),
      },
    ]);
    // After every other tap, so that what other plugins wrap around a command runs once, and in the background too.
    hooks.defineCommands.tap({ name: 'background', stage: Infinity }, (commands) =>
      commands.map((command) => extend(command, context)),
    );
  },
});
