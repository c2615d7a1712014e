// A program of its own, run inside the sandbox: bridge <plan file> <agent> [argument]...
// It takes the agent through one turn, and prints what happens as lines of JSON.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { text as readText } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { client, ndJsonStream } from '@agentclientprotocol/sdk/unstable';
import type {
  ClientContext,
  RequestError,
  RequestPermissionRequest,
  RequestPermissionResponse,
} from '@agentclientprotocol/sdk/unstable';
import type { Message, Plan } from './messages.ts';
import { openSession } from './session.ts';

/** How long the agent gets to cancel its turn, or to save its session and leave. */
const GRACE_MS = 2000;

const [planFile = '', command = '', ...args] = process.argv.slice(2);
const plan: Plan = JSON.parse(await readFile(planFile, 'utf8'));
const request = await readText(process.stdin);

const agent = spawn(command, args, { stdio: ['pipe', 'pipe', 'inherit'] });
const exited = once(agent, 'exit').then(
  ([code]) => (code as number | null) ?? 1,
  () => 127,
);
agent.stdin.on('error', () => {});

/** Undefined until the prompt is sent. An agent that loads a session replays its old messages before that. */
let cancelTurn: (() => Promise<void>) | undefined;
let isCancelled = false;

function print(message: Message): void {
  console.log(JSON.stringify(message));
}

/** The sandbox judges what the agent does. Nothing is allowed for good, which the agent would remember. */
function answer({ options, toolCall }: RequestPermissionRequest): RequestPermissionResponse {
  const isClosed = toolCall.locations?.some(({ path }) =>
    plan.closed.some((folder) => `${resolve(path)}/`.startsWith(`${folder}/`)),
  );
  const option = isCancelled
    ? undefined
    : options.find(({ kind }) => kind === (isClosed ? 'reject_once' : 'allow_once'));
  // Some agents mention a call nowhere but in their question.
  print({ type: 'update', update: { ...toolCall, sessionUpdate: 'tool_call_update' } });
  if (isClosed) print({ type: 'refused', text: toolCall.title ?? 'A look at its own login' });
  return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
}

async function takeTurn(connection: ClientContext): Promise<void> {
  const { sessionId, prompt } = await openSession(connection, plan, request, print);
  print({ type: 'session', id: sessionId });
  cancelTurn = () => connection.notify('session/cancel', { sessionId });
  const turn = connection.request('session/prompt', { sessionId, prompt: [{ type: 'text', text: prompt }] });
  print({
    type: 'end',
    response: await Promise.race([turn, ...(plan.limitLog ? [failAtLimit(plan.limitLog, sessionId)] : [])]),
  });
}

/** Rejects once the log tells of a limit, as the agent itself should have. */
async function failAtLimit({ folder, signs }: NonNullable<Plan['limitLog']>, sessionId: string): Promise<never> {
  for (;;) {
    await sleep(1000, undefined, { ref: false });
    const log = await readFile(join(folder, `${sessionId}.txt`), 'utf8').catch(() => '');
    const line = log.split('\n').find((text) => signs.some((sign) => text.includes(sign)));
    if (line) throw Object.assign(new Error(line.replace(/^.*\] /, '')), { code: 429 });
  }
}

async function endAgent(): Promise<number | undefined> {
  agent.stdin.end();
  const code = await Promise.race([exited, sleep(GRACE_MS, undefined, { ref: false })]);
  agent.kill();
  return code;
}

for (const signal of ['SIGTERM', 'SIGINT'])
  process.on(signal, () => {
    isCancelled = true;
    cancelTurn?.().catch(() => {});
    setTimeout(() => process.exit(1), GRACE_MS).unref();
  });

let exitCode = 0;
try {
  await client({ name: 'repoyoke' })
    .onRequest('session/request_permission', ({ params }) => answer(params))
    .onNotification(
      'session/update',
      ({ params }) => void (cancelTurn && print({ type: 'update', update: params.update })),
    )
    .connectWith(ndJsonStream(Writable.toWeb(agent.stdin), Readable.toWeb(agent.stdout) as ReadableStream), takeTurn);
  await endAgent();
} catch (error) {
  const { code, message, data } = error as RequestError;
  const agentsCode = await endAgent();
  // An agent that died has said why on stderr.
  if (typeof code === 'number' || !agentsCode) print({ type: 'error', code, message, data });
  exitCode = agentsCode || 1;
}
process.stdout.write('', () => process.exit(exitCode));
