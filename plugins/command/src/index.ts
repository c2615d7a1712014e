import { resolve } from 'node:path';
import { definePlugin, RepoyokeError } from '@repoyoke/core';
import type { Access, CommandSpec, Launch, ProviderOptions } from '@repoyoke/core';
import { configFolder } from '@repoyoke/core/helpers';
import { ACCESS_OPTIONS, withNeeds } from '@repoyoke/provider-kit';

export interface CommandOptions extends ProviderOptions, Partial<Pick<Access, 'hosts' | 'login' | 'stateFolders'>> {
  run?: CommandSpec;
}

const STARTS_WITH_RELATIVE_PATH = /^\.{1,2}\//;

/** A relative program is taken from the user's checkout, since an agent can rewrite the worktree's copy. */
function withProgram(launch: Launch, run: CommandSpec, folder: string): Launch {
  if (typeof run !== 'string') {
    const [program = '', ...args] = run;
    const command = program.includes('/') ? resolve(folder, program) : program;
    return { ...launch, command, args: [...args, ...launch.args] };
  }
  const line = run.trimStart().replace(STARTS_WITH_RELATIVE_PATH, (start) => `"$REPOYOKE_CONFIG_FOLDER"/${start}`);
  return { ...launch, command: 'sh', args: ['-c', line, 'sh', ...launch.args] };
}

export default definePlugin<CommandOptions>({
  name: 'command',
  apiVersion: 1,
  commands: ({ run, args = [] }) => (run === undefined ? [] : [typeof run === 'string' ? run : [...run, ...args]]),
  provider: {
    checkOptions({ run, command }) {
      if (run || command) return;
      throw new RepoyokeError('usage', 'The provider "command" has nothing to run.', {
        hints: [
          'In the config: plugins: { command: { run: [./agent.sh] } }',
          `For one run: --plugin 'command={"run":["./agent.sh"]}'`,
        ],
      });
    },
  },
  optionsSchema: {
    type: 'object',
    additionalProperties: false,
    properties: {
      ...ACCESS_OPTIONS,
      run: {
        description:
          "The agent: a program and its arguments, or a line for `sh -c`. A relative program starts at the config file's folder.",
        type: ['string', 'array'],
        minLength: 1,
        minItems: 1,
        items: { type: 'string' },
      },
    },
  },
  apply(hooks, context) {
    hooks.buildProviderArgs.tap('command', (launch, { provider, model }) => {
      if (provider !== 'command') return launch;
      const { run, hosts, login, stateFolders } = context.options;
      const folder = configFolder(context.config);
      return {
        ...withNeeds(run ? withProgram(launch, run, folder) : launch, { hosts, login, stateFolders }),
        env: { REPOYOKE_CONFIG_FOLDER: folder, ...(model && { REPOYOKE_MODEL: model }), ...launch.env },
      };
    });
  },
});
