import { randomUUID } from 'node:crypto';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment, Launch } from '@repoyoke/core';
import { hasFlag, instructionsFile } from '@repoyoke/provider-kit';
import type { CliRun, Driver } from '@repoyoke/provider-kit';
import { createReader } from './events.ts';
import { copilotFolder, inSandbox, SESSIONS } from './in-sandbox.ts';
import { withValidateScript } from './validate-script.ts';

function liftsChecks(args: string[]): boolean {
  const allowsShell = hasFlag(args, '--allow-tool') && args.some((arg) => /(^|[=,])shell\b/.test(arg));
  return allowsShell || hasFlag(args, '--allow-all', '--allow-all-paths', '--allow-all-tools', '--yolo');
}

function shellArgs({ confinement, allowedCommands, lifted }: CliRun): string[] {
  if (confinement === 'outer-sandbox') return [];
  const allowed = allowedCommands.map((line) => `--allow-tool=shell(${line})`);
  return ['--disallow-temp-dir', ...(allowed.length > 0 || lifted ? allowed : ['--deny-tool=shell'])];
}

/** Copilot reads further instructions only from files named and placed like this. */
function instructionsEnv(file: string | undefined, { scratch, env }: CliRun): Environment {
  if (!file) return {};
  cpSync(file, join(scratch, '.github/instructions/task.instructions.md'));
  return {
    COPILOT_CUSTOM_INSTRUCTIONS_DIRS: [env.COPILOT_CUSTOM_INSTRUCTIONS_DIRS, scratch].filter(Boolean).join(','),
  };
}

async function prepare(launch: Launch, run: CliRun): Promise<{ launch: Launch; home: string }> {
  if (run.confinement === 'outer-sandbox') return inSandbox(launch, run);
  return {
    launch: run.allowedCommands.length > 0 ? withValidateScript(launch, run) : launch,
    home: copilotFolder(run.env),
  };
}

async function complete(given: Launch, run: CliRun): Promise<Launch> {
  const { launch, home } = await prepare(given, run);
  const { extraRoots, model, sessionId, interactive, scratch, confinement } = run;
  const session = sessionId ?? randomUUID();
  const usageFile = join(confinement === 'outer-sandbox' ? home : scratch, 'usage.json');
  return {
    ...launch,
    args: [
      ...launch.args,
      ...(interactive ? [] : ['--output-format', 'json', '--no-ask-user']),
      '--allow-tool=write',
      '--deny-tool=write(.git)',
      ...shellArgs(run),
      ...extraRoots.map((repo) => `--add-dir=${repo.path}`),
      `--usage-output-file=${usageFile}`,
      ...(model ? ['--model', model] : []),
      sessionId ? `--resume=${session}` : `--session-id=${session}`,
    ],
    env: { ...launch.env, ...instructionsEnv(instructionsFile(launch), run), COPILOT_ALLOW_ALL: undefined },
    ...createReader(session, usageFile, join(home, SESSIONS, session, 'events.jsonl')),
  };
}

export const driver: Driver = {
  complete,
  liftsChecks,
  saysFinished: true,
  sessionTotals: ['input_tokens', 'output_tokens', 'premium_requests'],
};
