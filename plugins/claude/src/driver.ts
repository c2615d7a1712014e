import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Launch } from '@repoyoke/core';
import { readIfPresent } from '@repoyoke/core/helpers';
import { hasFlag, instructionsFile, probeBubblewrap, takeFlag, withNeeds } from '@repoyoke/provider-kit';
import type { CliRun, Driver } from '@repoyoke/provider-kit';
import merge from 'deepmerge';
import { createReader } from './events.ts';
import { inSandbox } from './in-sandbox.ts';
import { needsOf } from './needs.ts';
import { underOwnChecks } from './own-checks.ts';
import { claudeFolder, readUserSettings, SOURCES } from './settings.ts';
import type { Settings } from './settings.ts';

/** These would make a worktree and a branch of claude's own in the user's repository. */
const NO_WORKTREES: Settings = { permissions: { deny: ['EnterWorktree', 'Agent(isolation:worktree)'] } };

/** The flag takes one file. */
function systemPromptArgs(files: (string | undefined)[], { scratch }: CliRun): string[] {
  const texts = files.map((file) => file && readIfPresent(file)).filter(Boolean);
  if (texts.length === 0) return [];
  const joined = join(scratch, 'instructions.md');
  writeFileSync(joined, texts.join('\n\n'));
  return ['--append-system-prompt-file', joined];
}

async function complete(given: Launch, run: CliRun): Promise<Launch> {
  const { root, extraRoots, model, sessionId, interactive } = run;
  const flagged = takeFlag(given.args, '--settings');
  const chosen = takeFlag(flagged.rest, '--setting-sources');
  const sources = chosen.values.at(-1)?.split(',') ?? SOURCES;
  const users = readUserSettings(flagged.values, sources, run);
  const { withheld, carried, trusted } = users;
  const needs = needsOf({ ...run.env, ...trusted.env });
  const started = withNeeds({ ...given, args: chosen.rest }, needs);
  const { launch, settings: granted } =
    run.confinement === 'outer-sandbox'
      ? await inSandbox(started, run, users, needs.secrets ?? [])
      : underOwnChecks(started, run);
  // Variables often hold a key, which a command line would show to every user of the machine.
  const { env: carriedEnv, ...kept } = carried;
  const settings = merge.all([kept, NO_WORKTREES, granted]);
  const loaded = sources.filter((source) => !withheld.includes(source));
  // A withheld source takes its CLAUDE.md with it. The project's comes back as an added folder's, the user's as text.
  const projectWithheld = withheld.includes('project');
  const memory = withheld.includes('user') ? join(claudeFolder(run), 'CLAUDE.md') : undefined;
  return {
    ...launch,
    args: [
      ...launch.args,
      ...(interactive ? [] : ['-p', '--output-format', 'stream-json', '--verbose']),
      ...(run.lifted ? [] : ['--permission-mode', 'acceptEdits']),
      ...[...(projectWithheld ? [root] : []), ...extraRoots].map((repo) => `--add-dir=${repo.path}`),
      ...(loaded.length < SOURCES.length ? [`--setting-sources=${loaded.join(',')}`] : []),
      '--settings',
      JSON.stringify(settings),
      ...systemPromptArgs([memory, instructionsFile(launch)], run),
      ...(model ? ['--model', model] : []),
      ...(sessionId ? ['--resume', sessionId] : []),
    ],
    env: {
      ...carriedEnv,
      ...(projectWithheld && { CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: '1' }),
      ...launch.env,
    },
    limits: [
      ...withheld.map(
        (source) =>
          `Claude's ${source} settings would widen the grant, so its ${source} skills and agents were not loaded.`,
      ),
      ...launch.limits,
    ],
    readLine: createReader(),
  };
}

export const driver: Driver = {
  complete,
  reportsVersion: true,
  saysFinished: true,
  sessionTotals: ['cost_usd'],
  liftsChecks: (args) =>
    hasFlag(args, '--dangerously-skip-permissions') ||
    takeFlag(args, '--permission-mode').values.includes('bypassPermissions'),
  async probeOwnSandbox(context) {
    if (process.platform === 'darwin') return undefined;
    const [{ obstacle }, socat] = await Promise.all([probeBubblewrap(context), context.which('socat')]);
    if (socat) return obstacle;
    return {
      cause: obstacle?.cause ?? 'its sandbox needs socat',
      remedy: 'Install both: apt install bubblewrap socat',
    };
  },
};
