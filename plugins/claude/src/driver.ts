import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Launch } from '@repoyoke/core';
import { readIfPresent } from '@repoyoke/core/helpers';
import { hasFlag, instructionsFile, openCaches, probeBubblewrap, takeFlag } from '@repoyoke/provider-kit';
import type { CliRun, Driver } from '@repoyoke/provider-kit';
import merge from 'deepmerge';
import { createReader } from './events.ts';
import { claudeFolder, readUserSettings, sandboxIsManaged, SOURCES, warnLeftOut, widens } from './settings.ts';
import type { Settings } from './settings.ts';

/** These would make a worktree and a branch of claude's own in the user's repository. */
const WORKTREE_TOOLS = ['EnterWorktree', 'Agent(isolation:worktree)'];
const SHELL_TOOLS = ['Bash', 'Monitor', 'PowerShell'];

const SANDBOX_GRANT =
  "Edits in the task's worktrees; commands there, in a temp folder and in the tool caches (claude's sandbox).";
const SANDBOX_LIMIT = "Commands can read the user's files, and reach only the hosts that the user's settings allow.";
const HOOKS_LIMIT = "Hooks and MCP servers from claude's settings run outside its sandbox.";

function grantSettings(run: CliRun): Settings {
  const { confinement, allowedCommands, task } = run;
  if (confinement === 'own-sandbox') {
    const filesystem = { allowWrite: openCaches(run), denyWrite: task.repos.map((repo) => repo.commonDir) };
    const strict = { failIfUnavailable: true, autoAllowBashIfSandboxed: true, allowUnsandboxedCommands: false };
    // The sandbox's own approval skips any command with a variable in it that claude cannot resolve.
    const allow = sandboxIsManaged() ? [] : ['Bash'];
    return { permissions: { allow, deny: WORKTREE_TOOLS }, sandbox: { enabled: true, ...strict, filesystem } };
  }
  const noShell = confinement === 'edits-only' && allowedCommands.length === 0 && !run.lifted;
  const allow = allowedCommands.map((line) => `Bash(${line})`);
  return {
    permissions: { allow, deny: [...WORKTREE_TOOLS, ...(noShell ? SHELL_TOOLS : [])] },
    sandbox: { enabled: false },
  };
}

/** `--allowedTools` takes any number of arguments, and each may list several rules. */
function narrowAllowedTools(args: string[], run: CliRun): string[] {
  let inList = false;
  return args.flatMap((arg) => {
    const isFlag = arg.startsWith('-');
    if (isFlag) inList = hasFlag([arg], '--allowedTools', '--allowed-tools');
    if (!inList) return [arg];
    const rules = (isFlag ? arg.replace(/^[^=]*=?/, '') : arg).match(/[^\s,(]+(\([^)]*\))?/g) ?? [];
    warnLeftOut(
      rules.filter((rule) => widens(rule, run)),
      '--allowedTools',
      run,
    );
    return rules.filter((rule) => !widens(rule, run)).map((rule) => `--allowedTools=${rule}`);
  });
}

/** The flag takes one file. */
function systemPromptArgs(files: (string | undefined)[], { scratch }: CliRun): string[] {
  const texts = files.map((file) => file && readIfPresent(file)).filter(Boolean);
  if (texts.length === 0) return [];
  const joined = join(scratch, 'instructions.md');
  writeFileSync(joined, texts.join('\n\n'));
  return ['--append-system-prompt-file', joined];
}

function complete(launch: Launch, run: CliRun): Launch {
  const { root, extraRoots, model, sessionId, interactive } = run;
  const given = takeFlag(narrowAllowedTools(launch.args, run), '--settings');
  const chosen = takeFlag(given.rest, '--setting-sources');
  const sources = chosen.values.at(-1)?.split(',') ?? SOURCES;
  const { withheld, carried } = readUserSettings(given.values, sources, run);
  // Variables often hold a key, which a command line would show to every user of the machine.
  const { env: carriedEnv, ...settings } = merge<Settings>(carried, grantSettings(run));
  const loaded = sources.filter((source) => !withheld.includes(source));
  // A withheld source takes its CLAUDE.md with it. The project's comes back as an added folder's, the user's as text.
  const projectWithheld = withheld.includes('project');
  const memory = withheld.includes('user') ? join(claudeFolder(run), 'CLAUDE.md') : undefined;
  const sandboxed = run.confinement === 'own-sandbox';
  return {
    ...launch,
    args: [
      ...chosen.rest,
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
    stateFolders: [...launch.stateFolders, claudeFolder(run)],
    grants: [...(sandboxed ? [SANDBOX_GRANT] : []), ...launch.grants],
    limits: [
      ...(sandboxed ? [SANDBOX_LIMIT, HOOKS_LIMIT] : []),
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
