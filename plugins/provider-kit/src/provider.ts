import { definePlugin } from '@repoyoke/core';
import type { Plugin } from '@repoyoke/core';
import type { AgentCli, CliOptions } from './contract.ts';

/** The option of a CLI that can be held to edits and a list of commands. */
export const ALLOW_VALIDATE = {
  allow_validate: {
    type: 'boolean',
    description:
      "Where no OS sandbox works, lets the agent run exactly the repos' `validate` commands. They then run unconfined.",
  },
};

export function defineCliProvider<Options extends CliOptions = CliOptions>(cli: AgentCli<Options>): Plugin<Options> {
  return definePlugin<Options>({
    name: cli.name,
    apiVersion: 1,
    provider: { command: cli.command },
    optionsSchema: { type: 'object', additionalProperties: false, properties: cli.options ?? {} },
    apply(hooks, context) {
      hooks.buildProviderArgs.tapPromise(cli.name, async (launch, request) => {
        if (request.provider !== cli.name) return launch;
        const { buildLaunch } = await import('./launch.ts');
        return buildLaunch(cli, launch, request, context);
      });
      hooks.diagnose.tapPromise(cli.name, async (request) => {
        const { diagnose } = await import('./diagnose.ts');
        await diagnose(cli, request, context);
      });
    },
  });
}
