import { resolve } from 'node:path';
import type { AgentFailure, AgentRun, Launch } from '../../contract/agent.ts';
import type { AgentOptions } from '../../contract/project.ts';
import { isRepoyokeError, RepoyokeError } from '../../errors.ts';
import { findProgram } from '../../process/exec.ts';
import { LogFile } from '../../process/log-file.ts';
import type { Ending } from '../../process/supervise.ts';
import { expectsRoom } from '../../room/needs.ts';
import { warmRoom } from '../../room/room.ts';
import { PROGRESS_LOG, type OpenTask } from '../../task/open-task.ts';
import { buildLaunch, chooseProvider, modelOf } from '../../task/provider.ts';
import { hasPendingPrompt, missingPrompt, takeRequest } from '../../task/request.ts';
import { probeConfinement, runInTask } from '../../task/run-in-task.ts';
import { showGuardsRunning, throwIfBlocked } from '../check/guards.ts';
import { refreshSetup } from '../prepare/refresh.ts';
import { AgentOutput } from './agent-output.ts';
import { commitPlan } from './commit-plan.ts';
import { composePrompt, troubleFor } from './prompt.ts';

interface Failure {
  kind: AgentFailure;
  text: string;
  hint?: string;
  resetsAt?: string;
  /** What its confinement refused to the agent. */
  refusals?: string[];
}

/** The `agent` command: one guarded run, and no more. */
export async function runAgentOnce(task: OpenTask, options: AgentOptions & { interactive?: boolean }): Promise<void> {
  if (options.prompt === undefined && !options.interactive && !hasPendingPrompt(task))
    throw missingPrompt(`agent ${task.id}`);
  takeRequest(task, options);
  await runAgent(task, { interactive: options.interactive, trouble: troubleFor(task.record.setback) });
}

/**
 * One agent run, and the guards after it, however it ended. `trouble` is what stopped the task, for the agent to mend.
 * With `warm`, a clean room is got ready meanwhile.
 */
export async function runAgent(
  task: OpenTask,
  { interactive = false, trouble, warm = false }: { interactive?: boolean; trouble?: string; warm?: boolean } = {},
): Promise<void> {
  const { record } = task;
  task.throwIfInterrupted();
  const provider = (record.provider = await chooseProvider(task.runtime, record.provider));
  await refreshSetup(task);
  task.mark('agentStarted');
  const prompt = interactive
    ? ''
    : await composePrompt(task, { hasSession: record.session?.provider === provider, trouble });
  const launch = await buildLaunch(task, provider, { prompt, interactive });
  const runsBefore = record.agent_runs.length;
  let failure: Failure | undefined;
  try {
    await refuseMissingProgram(task, provider, launch);
    if (!launch.confined && !(await probeConfinement(task, interactive)).confined)
      task.warn(`The agent (${provider}) is not confined: it can write wherever you can.`);
    await commitPlan(task);
    if (warm && (await expectsRoom(task))) await warmRoom(task);
    failure = await task.timed('agent', undefined, () => launchAgent(task, provider, launch, interactive), {
      isGood: (failed) => !failed,
    });
  } catch (error) {
    // If the agent never started, its provider may have files to clean up, and knows best how its CLI is installed.
    const events = record.agent_runs.length === runsBefore ? await launch.finish?.(null).catch(() => []) : [];
    const hint = events?.find((event) => event.type === 'failure')?.hint;
    if (hint && isRepoyokeError(error) && error.reason === 'missing') error.hints[0] = hint;
    throw error;
  }
  if (!failure) {
    task.mark('agentFinished');
    task.prompts.write({ first: task.prompt, pending: null });
  }
  await showGuardsRunning(task);
  throwIfBlocked(task, failure ? record.findings : undefined);
  if (failure) throw agentError(task, provider, failure);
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

  const progressLog = new LogFile(task.logFile(PROGRESS_LOG));
  const output = new AgentOutput(task, run, launch, (text) => {
    progressLog.append(`${text}\n`);
    task.runtime.emit({ type: 'agent', task: task.id, text });
  });
  try {
    const { stateFolders, readable, hosts, login } = launch;
    const ending = await runInTask(task, 'agent', {
      command: launch,
      access: { stateFolders, readable, hosts, login },
      onStart: (confined) => void record.agent_runs.push(Object.assign(run, { confined })),
      cwd: task.project.path,
      input: launch.prompt,
      interactive,

      log: run.log,
      onLine: (line, stream) => output.readLine(line, stream),
    });
    await output.finish(ending.exitCode);
    const failure = failureOf(task, ending, output);
    // A session that has expired fails like this every time, so the next run starts a new one.
    if (failure?.kind === 'crash' && !run.final_message && record.session?.id === continued) record.session = null;
    run.exit_code = ending.exitCode;
    run.failure = failure ? { kind: failure.kind, message: failure.text } : null;
    return failure && { ...failure, refusals: ending.hints };
  } finally {
    run.duration_ms = Date.now() - Date.parse(run.started_at);
    progressLog.close();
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

function agentError(
  { id }: OpenTask,
  provider: string,
  { kind, text, hint, resetsAt, refusals = [] }: Failure,
): RepoyokeError {
  const explanations: Record<AgentFailure, [what: string, next: string]> = {
    missing: [
      'could not be started',
      `Install it or make it executable, or name another program under plugins.${provider} in the config.`,
    ],
    login: ['is not logged in', `Log in with ${provider} itself.`],
    'rate-limit': ['hit a rate limit', 'Wait for the limit to pass, or choose another --provider or --model.'],
    timeout: ['ran out of time', 'A longer --timeout gives it more.'],
    interrupted: ['was interrupted', 'What it had written is kept.'],
    unfinished: ['stopped before it had finished', 'What it had written is kept, and nothing has landed.'],
    crash: ['failed', `repoyoke logs ${id}`],
  };
  const [what, next] = explanations[kind] ?? explanations.crash;
  return new RepoyokeError('agent', `The agent (${provider}) ${what}. ${text}`.trim(), {
    reason: kind,
    retryAt: resetsAt ? new Date(resetsAt) : undefined,
    hints: [...refusals, hint ?? next, `repoyoke resume ${id}`],
  });
}
