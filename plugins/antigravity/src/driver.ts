import type { Launch } from '@repoyoke/core';
import { hasFlag, homeFolder, instructionsFile, withHiddenLogin, withNeeds } from '@repoyoke/provider-kit';
import type { CliRun, Driver } from '@repoyoke/provider-kit';
import { readLine } from './events.ts';

const SKIP_PERMISSIONS = '--dangerously-skip-permissions';
const STATE = '.gemini/antigravity-cli';
const SETTINGS = ['.gemini/config', '.gemini/GEMINI.md'];
const LOGIN = ['GEMINI_API_KEY'];
const UNVERIFIED =
  'Support for antigravity is unverified: it follows published facts and was never run against the real CLI.';

/** Linux takes no single argument of 128 KiB. Given no prompt flag, agy reads stdin. */
const LONGEST_ARGUMENT = 120_000;

function promptArgs(launch: Launch, { interactive }: CliRun): string[] {
  const instructions = instructionsFile(launch);
  if (interactive) return instructions ? ['-i', `Read ${instructions}, then wait for my request.`] : [];
  // Older versions give up after five minutes. The time limit is repoyoke's to set.
  const patience = hasFlag(launch.args, '--print-timeout') ? [] : ['--print-timeout', '168h'];
  const fits = Buffer.byteLength(launch.prompt) <= LONGEST_ARGUMENT && !launch.prompt.includes('\0');
  return ['--output-format', 'stream-json', ...patience, ...(fits ? ['-p', launch.prompt] : [])];
}

/** Skipping permissions also lets agy leave its own sandbox, so it is done only inside ours. */
function permissionArgs({ confinement, lifted }: CliRun): string[] {
  if (lifted) return [];
  return confinement === 'outer-sandbox' ? [SKIP_PERMISSIONS] : ['--sandbox', '--mode', 'accept-edits'];
}

async function complete(given: Launch, run: CliRun): Promise<Launch> {
  const { root, extraRoots, model, sessionId, env, confinement } = run;
  const readable = SETTINGS.map((path) => homeFolder(env, path));
  const granted = withNeeds(given, { stateFolders: [homeFolder(env, STATE)], readable, login: LOGIN });
  const launch = confinement === 'outer-sandbox' ? await withHiddenLogin(granted, run, { paths: [] }) : granted;
  return {
    ...launch,
    args: [
      ...launch.args,
      // Unless its working directory is added too, agy works in a scratch folder.
      ...[root, ...extraRoots].flatMap((repo) => ['--add-dir', repo.path]),
      ...permissionArgs(run),
      ...(model ? ['--model', model] : []),
      ...(sessionId ? ['--conversation', sessionId] : []),
      ...promptArgs(launch, run),
    ],
    limits: [UNVERIFIED, ...launch.limits],
    readLine,
  };
}

export const driver: Driver = {
  complete,
  saysFinished: true,
  // Its edit tools have been reported to write outside the workspace.
  withoutSandbox: 'unconfined',
  liftsChecks: (args) => hasFlag(args, SKIP_PERMISSIONS),
};
