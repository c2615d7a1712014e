import { definePlugin, type CommandDefinition } from '@repoyoke/core';

export default definePlugin({
  name: 'completion',
  apiVersion: 1,
  apply(hooks) {
    hooks.defineCommands.tap('completion', (commands) => [
      ...commands,
      {
        name: 'completion',
        group: 'Set up',
        arguments: ['<shell>'],
        summary: 'Print the completion script for bash, zsh or fish',
        example: 'source <(repoyoke completion bash)',
        async run({ args }) {
          const script = (await import('./scripts.ts')).completionScript(args[0] as string);
          return { data: { script }, text: script };
        },
      },
    ]);
    // After every other tap, so that it knows the commands and flags of all plugins.
    hooks.defineCommands.tap({ name: 'completion', stage: Infinity }, (commands) => [...commands, completer(commands)]);
  },
});

function completer(commands: CommandDefinition[]): CommandDefinition {
  return {
    name: '__complete',
    arguments: ['[word...]'],
    summary: 'Print the candidates for the last word',
    example: 'repoyoke __complete status lo',
    async run(input) {
      const words = await (await import('./complete.ts')).complete(commands, input);
      return { data: { words }, text: words.map((word) => `${word}\n`).join('') };
    },
  };
}
