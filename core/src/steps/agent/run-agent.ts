import { appendFileSync, closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { AgentFailure, AgentRun, Launch } from '../../contract/agent.ts';
import { isRepoyokeError, RepoyokeError } from '../../errors.ts';
import { findProgram } from '../../process/exec.ts';
import type { Ending } from '../../process/supervise.ts';
import { PROGRESS_LOG, type OpenTask } from '../../task/open-task.ts';
import { confine, superviseInTask } from '../../task/run-in-task.ts';
import { AgentOutput } from './agent-output.ts';
import { commitPlan } from './commit-plan.ts';
import { showGuardsRunning, throwIfBlocked, watchNextRun } from '../check/guards.ts';
import { composePrompt } from './prompt.ts';
import { buildLaunch, chooseProvider, modelOf } from '../../task/provider.ts';

interface Failure {
  kind: AgentFailure;
  text: string;
  hint?: string;
}

/** One agent run, and the guards after it, however it ended. */
export async function runAgent(
  task: OpenTask,
  { interactive = false, trouble }: { interactive?: boolean; trouble?: string } = {},
): Promise<void> {
  const { record } = task;
  task.throwIfInterrupted();
  const provider = (record.provider = await chooseProvider(task.runtime, record.provider));
  record.step = 'agent';
  const prompt = interactive ? '' : composePrompt(task, { hasSession: record.session?.provider === provider, trouble });
  const launch = await buildLaunch(task, provider, { prompt, interactive });
  const confined = await getReady(task, provider, launch, interactive).catch(async (error: unknown) => {
    // The provider may have files to clean up, and knows best how its CLI is installed.
    const events = (await launch.finish?.(null).catch(() => [])) ?? [];
    const hint = events.find((event) => event.type === 'failure')?.hint;
    if (hint && isRepoyokeError(error) && error.reason === 'missing') error.hints[0] = hint;
    throw error;
  });
  const failure = await task.timed('agent', undefined, () => launchAgent(task, provider, confined, interactive), {
    isGood: (failed) => !failed,
  });
  if (!failure) {
    task.advance('check');
    task.prompts.write({ first: task.prompt, pending: null });
  }
  await showGuardsRunning(task);
  throwIfBlocked(task, { ignoreTargets: failure !== undefined });
  if (failure) throw agentError(task, provider, failure);
}

/** Returns the launch with any sandbox around it. */
async function getReady(task: OpenTask, provider: string, launch: Launch, interactive: boolean): Promise<Launch> {
  await refuseMissingProgram(task, provider, launch);
  const { stateFolders } = launch;
  const confined = await confine(task, launch, { purpose: 'agent', cwd: task.project.path, stateFolders, interactive });
  if (!confined.confined) task.warn(`The agent (${provider}) is not confined: it can write wherever you can.`);
  await commitPlan(task);
  await watchNextRun(task);
  return confined;
}

async function launchAgent(
  task: OpenTask,
  provider: string,
  launch: Launch,
  interactive: boolean,
): Promise<Failure | undefined> {
  const { record } = task;
  const run: AgentRun = {
    provider,
    model: modelOf(task, provider) ?? null,
    version: null,
    interactive,
    confined: launch.confined,
    grants: launch.grants,
    limits: launch.limits,
    started_at: new Date().toISOString(),
    duration_ms: 0,
    exit_code: null,
    // This is what stays on record if repoyoke itself is killed.
    failure: { kind: 'interrupted', message: 'The run has not ended, or repoyoke was killed during it.' },
    session_id: null,
    final_message: '',
    usage: {},
    refused: [],
    log: task.logFile(`agent-${record.agent_runs.length + 1}`),
  };
  const continued = record.session?.id;
  record.agent_runs.push(run);
  mkdirSync(dirname(run.log), { recursive: true });
  const progressLog = openSync(task.logFile(PROGRESS_LOG), 'a', 0o600);
  const output = new AgentOutput(task, run, launch, (text) => {
    appendFileSync(progressLog, `${text}\n`);
    task.runtime.emit({ type: 'agent', task: task.id, text });
  });
  try {
    const ending = await superviseInTask(task, launch, {
      cwd: task.project.path,
      input: launch.prompt,
      interactive,
      timeoutMs: record.timeout_ms ?? undefined,
      log: run.log,
      onLine: (line, stream) => output.readLine(line, stream),
    });
    await output.finish(ending.exitCode);
    const failure = failureOf(task, ending, output);
    // A session that has expired fails like this every time, so the next run starts a new one.
    if (failure?.kind === 'crash' && !run.final_message && record.session?.id === continued) record.session = null;
    run.exit_code = ending.exitCode;
    run.failure = failure ? { kind: failure.kind, message: failure.text } : null;
    return failure;
  } finally {
    run.duration_ms = Date.now() - Date.parse(run.started_at);
    closeSync(progressLog);
    task.forget();
  }
}

function failureOf(task: OpenTask, { how, exitCode, detail }: Ending, output: AgentOutput): Failure | undefined {
  if (how === 'interrupted' || task.isInterrupted()) return { kind: 'interrupted', text: '' };
  if (how === 'timeout') return { kind: 'timeout', text: `It was stopped after ${task.record.timeout_ms! / 1000} s.` };
  if (how === 'not-started') return { kind: 'missing', text: detail };
  if (output.failure || exitCode === 0) return output.failure;
  return { kind: 'crash', text: task.redact(`It ended with ${detail}.\n${output.plain}`.trim()) };
}

/** Asked before the sandbox goes around it, which would turn a missing program into an exit code. */
async function refuseMissingProgram(task: OpenTask, provider: string, { command, env }: Launch): Promise<void> {
  const program = command.includes('/') ? resolve(task.project.path, command) : command;
  if (await findProgram(program, { ...task.env, ...env })) return;
  const text = command
    ? `${command} is ${command.includes('/') ? 'missing or not executable' : 'not on PATH'}.`
    : 'It has no command.';
  throw agentError(task, provider, { kind: 'missing', text });
}

function agentError({ id }: OpenTask, provider: string, { kind, text, hint }: Failure): RepoyokeError {
  const explanations: Record<AgentFailure, [what: string, next: string]> = {
    missing: [
      'could not be started',
      `Install it or make it executable, or name another program under plugins.${provider} in the config.`,
    ],
    login: ['is not logged in', `Log in with ${provider} itself.`],
    'rate-limit': ['hit a rate limit', 'Wait for the limit to pass, or choose another --provider or --model.'],
    timeout: ['ran out of time', 'A longer --timeout gives it more.'],
    interrupted: ['was interrupted', 'What it had written is kept.'],
    crash: ['failed', `repoyoke logs ${id}`],
  };
  const [what, next] = explanations[kind] ?? explanations.crash;
  return new RepoyokeError('agent', `The agent (${provider}) ${what}. ${text}`.trim(), {
    reason: kind,
    hints: [hint ?? next, `repoyoke resume ${id}`],
  });
}
