import { basename } from 'node:path';
import { definePlugin } from '@repoyoke/core';
import type { Access, Plugin, ProviderOptions } from '@repoyoke/core';
import { ACCESS_OPTIONS, defineCliProvider } from '@repoyoke/provider-kit';

export interface AgentOptions extends ProviderOptions, Partial<Pick<Access, 'hosts' | 'login' | 'stateFolders'>> {}

export interface AcpOptions {
  agents?: Record<string, AgentOptions>;
}

const DECLARED = {
  gemini: {
    install: 'npm install --global @google/gemini-cli',
    login: 'Start `gemini` once by hand and log in, or set GEMINI_API_KEY.',
    verified: '0.72.0',
  },
  qwen: {
    install: 'npm install --global @qwen-code/qwen-code',
    login: 'Start `qwen` once by hand and log in, or set OPENAI_API_KEY.',
    verified: '0.15.10',
  },
};

export type Declared = keyof typeof DECLARED;

function providerFor(name: string, { command = name }: AgentOptions): Plugin<AgentOptions> {
  const declared = [name, basename(String(command))].find((word): word is Declared => Object.hasOwn(DECLARED, word));
  const unknown = {
    install: `Install it, or mend plugins.acp.agents.${name}.command in the config.`,
    login: `Log in with ${name} itself, and name its login and stateFolders under plugins.acp.agents.${name}.`,
    verified: null,
  };
  return defineCliProvider<AgentOptions>({
    name,
    command,
    ...(declared ? DECLARED[declared] : unknown),
    options: ACCESS_OPTIONS,
    load: async () => ({ driver: (await import('./driver.ts')).driverFor(declared) }),
  });
}

export default definePlugin<AcpOptions>({
  name: 'acp',
  apiVersion: 1,
  optionsSchema: {
    type: 'object',
    additionalProperties: false,
    properties: {
      agents: {
        description:
          'Agent Client Protocol agents by name, each a provider with `command`, `args`, `env`, `model`, `hosts`, `login` and `stateFolders`.',
        type: 'object',
        additionalProperties: { type: 'object' },
      },
    },
  },
  providers: ({ agents }) =>
    Object.entries<AgentOptions>({ gemini: {}, qwen: {}, ...agents }).map(([name, options]) => ({
      plugin: providerFor(name, options) as Plugin,
      options: { ...options },
    })),
  apply() {},
});
