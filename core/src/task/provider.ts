import { configFolder, userPath } from '../config/locate.ts';
import type { Launch, LaunchRequest, ProviderOptions } from '../contract/agent.ts';
import { RepoyokeError } from '../errors.ts';
import type { LoadedPlugin } from '../plugins/load.ts';
import { findProgram } from '../process/exec.ts';
import type { Runtime } from '../runtime.ts';
import { didYouMean } from '../support/text.ts';
import type { OpenTask } from './open-task.ts';
import { probeConfinement } from './run-in-task.ts';

const NO_HOSTS = 'The agent names no hosts, so it may reach every public one.';

export function providerNamed({ providers }: Runtime, name: string): LoadedPlugin {
  const provider = providers.find(({ plugin }) => plugin.name === name);
  if (provider) return provider;
  const names = providers.map(({ plugin }) => plugin.name);
  throw new RepoyokeError('usage', `There is no provider "${name}".${didYouMean(name, names)}`, {
    hints: [`The providers are ${names.join(', ')}. Add another with --plugin.`],
  });
}

export async function providersOnPath(runtime: Runtime): Promise<string[]> {
  const found = await Promise.all(
    runtime.providers.map((provider) => findProgram(commandOf(runtime, provider), runtime.env)),
  );
  return runtime.providers.filter((_, position) => found[position]).map(({ plugin }) => plugin.name);
}

/** The one asked for, else the config's, else the only agent CLI on PATH, else the only provider that was set up. */
export async function chooseProvider(runtime: Runtime, asked: string | null | undefined): Promise<string> {
  const { plugin, options } = providerNamed(
    runtime,
    asked ?? runtime.config.provider ?? (await onlyCandidate(runtime)),
  );
  plugin.provider?.checkOptions?.(options);
  return plugin.name;
}

async function onlyCandidate(runtime: Runtime): Promise<string> {
  const onPath = await providersOnPath(runtime);
  const setUp = runtime.providers.filter(
    ({ options, source }) => source !== 'built-in' || Object.keys(options).length > 0,
  );
  const candidates = onPath.length > 0 ? onPath : setUp.map(({ plugin }) => plugin.name);
  if (candidates.length === 1) return candidates[0]!;
  const all = runtime.providers.map(({ plugin }) => plugin.name);
  const [message, hint] =
    candidates.length > 0
      ? [
          `Several agents are at hand: ${candidates.join(', ')}.`,
          'Choose one with --provider, or set provider in the config.',
        ]
      : ['No agent CLI is on PATH.', `Install one, or name a provider with --provider: ${all.join(', ')}.`];
  throw new RepoyokeError('usage', message, { reason: 'no-provider', hints: [hint] });
}

/** The launch as the provider completes it, before any sandbox is put around it. */
export async function buildLaunch(
  task: OpenTask,
  name: string,
  { prompt, interactive }: { prompt: string; interactive: boolean },
): Promise<Launch> {
  const { record, runtime } = task;
  const provider = providerNamed(runtime, name);
  const { args = [], env = {} } = provider.options as ProviderOptions;
  const start: Launch = {
    command: commandOf(runtime, provider),
    args: [...args],
    env: { ...env },
    confined: false,
    prompt,
    stateFolders: [],
    grants: [],
    limits: [],
  };

  const request: LaunchRequest = {
    provider: name,
    model: modelOf(task, name),
    task: task.view,
    root: task.project.view,
    extraRoots: task.products.map(({ view }) => view),
    interactive,
    sessionId: record.session?.provider === name ? record.session.id : undefined,
    sandboxAvailable: async () => (await probeConfinement(task, interactive)).confined,
    sandboxRules: async () => (await probeConfinement(task, interactive)).rules,
  };
  const launch = await task.hooks.buildProviderArgs.promise(start, request);
  return launch.hosts || launch.confined ? launch : { ...launch, limits: [...launch.limits, NO_HOSTS] };
}

export function modelOf({ record, runtime }: OpenTask, provider: string): string | undefined {
  return record.model ?? (providerNamed(runtime, provider).options as ProviderOptions).model;
}

/** A path starts at the config's folder, in the user's checkout. */
function commandOf({ config, env }: Runtime, { plugin, options }: LoadedPlugin): string {
  const command = (options as ProviderOptions).command ?? plugin.provider?.command ?? '';
  return command.includes('/') ? userPath(command, configFolder(config), env) : command;
}
