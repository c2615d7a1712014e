import type {
  AgentCapabilities,
  ClientContext,
  LoadSessionRequest,
  SessionConfigOption,
} from '@agentclientprotocol/sdk/unstable';
import type { Message, Plan } from './messages.ts';

const PROTOCOL_VERSION = 1;

interface Session {
  sessionId: string;
  configOptions?: SessionConfigOption[] | null;
}

/** Continues the plan's session if the agent can. A new one is told the task again. */
export async function openSession(
  agent: ClientContext,
  plan: Plan,
  request: string,
  print: (message: Message) => void,
): Promise<{ sessionId: string; prompt: string }> {
  const { agentInfo, agentCapabilities = {} } = await agent.request('initialize', {
    protocolVersion: PROTOCOL_VERSION,
    clientCapabilities: {},
  });
  print({ type: 'agent', version: agentInfo?.version });
  const takesRoots = agentCapabilities.sessionCapabilities?.additionalDirectories;
  const place = { cwd: plan.cwd, mcpServers: [], ...(takesRoots && { additionalDirectories: plan.roots }) };

  const { sessionId, task } = plan;
  const continued = sessionId ? await continueSession(agent, agentCapabilities, { ...place, sessionId }) : undefined;
  const isLost = sessionId && !continued;
  if (isLost) print({ type: 'progress', text: 'The agent cannot continue its session, and starts a new one.' });
  const session: Session = continued ?? (await agent.request('session/new', place));

  if (plan.model) await chooseModel(agent, session, plan.model);
  const recap =
    isLost && task && !request.startsWith(task)
      ? `${task}\n\nThat was the task, and work on it has begun: see the files.\n\n`
      : '';
  return { sessionId: session.sessionId, prompt: recap + request };
}

async function continueSession(
  agent: ClientContext,
  can: AgentCapabilities,
  request: LoadSessionRequest,
): Promise<Session | undefined> {
  // Some agents offer a way that they then do not know.
  const resumed =
    can.sessionCapabilities?.resume && (await agent.request('session/resume', request).catch(() => false as const));
  const found =
    resumed || (can.loadSession && (await agent.request('session/load', request).catch(() => false as const)));
  return found === false || found === undefined ? undefined : { ...found, sessionId: request.sessionId };
}

async function chooseModel(agent: ClientContext, { sessionId, configOptions }: Session, value: string): Promise<void> {
  const option = configOptions?.find(({ category }) => category === 'model');
  if (!option) throw new Error('It offers no choice of model. Name the model in its args instead.');
  await agent.request('session/set_config_option', { sessionId, configId: option.id, value });
}
