import { readFileSync } from 'node:fs';
import type { Launch } from '@repoyoke/core';
import { hasFlag, homeFolder, instructionsFile, openCaches, probeBubblewrap } from '@repoyoke/provider-kit';
import { takeFlag, withSubcommand } from '@repoyoke/provider-kit';
import type { CliOptions, CliRun, Driver } from '@repoyoke/provider-kit';
import { readLine } from './events.ts';

export interface CodexOptions extends CliOptions {
  network?: boolean;
}

const GRANT =
  "Edits and commands in the task's worktrees, a private temp folder and the tool caches (codex's sandbox).";
const READS = "Commands can read the user's files. Hooks and MCP servers from codex's config run outside its sandbox.";
const OFFLINE = "Commands have no network, which also fails Node's execSync. The network option allows both.";
const RULES = {
  headless: "Codex's rules files are ignored, since a rule that allows a command runs it outside the sandbox.",
  interactive: "A command that codex's rules files allow runs outside the sandbox.",
};

/** JSON's strings, booleans and arrays are valid TOML. */
function overrides(settings: Record<string, unknown>): string[] {
  return Object.entries(settings).flatMap(([key, value]) => ['-c', `${key}=${JSON.stringify(value)}`]);
}

/** Every key is set, so that none of the user's config can widen the grant. */
function inOwnSandbox(launch: Launch, run: CliRun<CodexOptions>): Launch {
  const { network = false } = run.context.options;
  const settings = overrides({
    approval_policy: 'never',
    'sandbox_workspace_write.writable_roots': openCaches(run),
    'sandbox_workspace_write.network_access': network,
    'sandbox_workspace_write.exclude_slash_tmp': true,
    'sandbox_workspace_write.exclude_tmpdir_env_var': false,
  });
  const args = takeFlag(launch.args, '--sandbox', '-s').rest;
  return {
    ...launch,
    args: [...args, '--sandbox', 'workspace-write', ...settings, ...(run.interactive ? [] : ['--ignore-rules'])],
    env: { ...launch.env, TMPDIR: run.scratch },
    grants: [GRANT, ...(network ? ['The network.'] : []), ...launch.grants],
    limits: [
      READS,
      ...(network ? [] : [OFFLINE]),
      RULES[run.interactive ? 'interactive' : 'headless'],
      ...launch.limits,
    ],
  };
}

function complete(given: Launch, run: CliRun<CodexOptions>): Launch {
  const { extraRoots, model, sessionId, interactive, env } = run;
  const started = { ...given, args: withSubcommand(given.args, 'exec', interactive) };
  const launch = run.confinement === 'own-sandbox' ? inOwnSandbox(started, run) : started;
  const instructions = instructionsFile(launch);
  return {
    ...launch,
    args: [
      ...launch.args,
      // A daemon would outlive the run, out of reach of its process group.
      interactive ? '--no-daemon' : '--json',
      ...extraRoots.map((repo) => `--add-dir=${repo.path}`),
      ...(instructions ? overrides({ developer_instructions: readFileSync(instructions, 'utf8') }) : []),
      ...(model ? ['--model', model] : []),
      ...(sessionId ? ['resume', sessionId] : []),
      ...(interactive ? [] : ['-']),
    ],
    stateFolders: [...launch.stateFolders, env.CODEX_HOME || homeFolder(env, '.codex')],
    readLine,
  };
}

export const driver: Driver<CodexOptions> = {
  complete,
  saysFinished: true,
  sessionTotals: ['input_tokens', 'output_tokens'],
  // With its sandbox broken, codex fails every edit and still exits 0.
  withoutSandbox: 'refused',
  liftsChecks: (args) =>
    hasFlag(args, '--dangerously-bypass-approvals-and-sandbox', '--yolo') ||
    takeFlag(args, '--sandbox', '-s').values.includes('danger-full-access'),
  async probeOwnSandbox(context, command) {
    if (process.platform !== 'linux' || !(await probeBubblewrap(context)).obstacle) return undefined;
    // Codex ships a bubblewrap of its own, which may work where the machine has none.
    const { env } = context.options;
    const trial = await context.exec(command, ['sandbox', '--', '/bin/sh', '-c', ':'], {
      cwd: '/',
      env,
      input: '',
      timeoutMs: 20_000,
    });
    const complaint = /^.*(bwrap|bubblewrap|namespace).*$/im.exec(trial.stderr)?.[0];
    if (trial.exitCode === 0 || !complaint) return undefined;
    const remedy =
      'Allow user namespaces or, in a throwaway container, give codex `args: [--sandbox, danger-full-access]`.';
    return { cause: `its sandbox does not work here (${complaint})`, remedy };
  },
};
