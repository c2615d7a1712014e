import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { Launch, SandboxRules } from '@repoyoke/core';
import { hasFlag, homeFolder, loginVariables, offLimits, openCaches } from '@repoyoke/provider-kit';
import type { CliRun } from '@repoyoke/provider-kit';
import { claudeFolder, sandboxIsManaged, warnLeftOut, widens } from './settings.ts';
import type { Settings } from './settings.ts';

const SHELL_TOOLS = ['Bash', 'Monitor', 'PowerShell'];

const GRANT =
  "Edits in the task's worktrees; commands there, in a temp folder and in the tool caches (claude's sandbox).";
const READS = "Commands can read the user's files, and reach only the hosts that the user's settings allow.";
const HOOKS = "Hooks and MCP servers from claude's settings run outside its sandbox.";

/** Where repoyoke's sandbox is not around claude: its own sandbox or, without one, its path checks and no shell. */
export function underOwnChecks(launch: Launch, run: CliRun): { launch: Launch; settings: Settings } {
  const { confinement, allowedCommands, rules, lifted } = run;
  const args = narrowAllowedTools(launch.args, run);
  if (confinement === 'own-sandbox') {
    const limits = [...(rules ? [] : [READS]), HOOKS, ...launch.limits];
    return {
      launch: { ...launch, args, grants: [GRANT, ...launch.grants], limits },
      settings: ownSandbox(launch, run),
    };
  }
  const allow = allowedCommands.map((line) => `Bash(${line})`);
  const deny = allow.length > 0 || lifted ? [] : SHELL_TOOLS;
  return { launch: { ...launch, args }, settings: { permissions: { allow, deny }, sandbox: { enabled: false } } };
}

function ownSandbox(launch: Launch, run: CliRun): Settings {
  const { task, rules } = run;
  const hidden = [...loginVariables(launch, run), ...(rules?.withheld ?? [])];
  return {
    permissions: {
      // The sandbox's own approval skips any command with a variable in it that claude cannot resolve.
      allow: sandboxIsManaged(run) ? [] : ['Bash'],
      // These tools run outside the sandbox.
      ...(rules && { deny: ['WebFetch', 'WebSearch'], blockReadsOutsideWorkingDirectories: true }),
    },
    sandbox: {
      enabled: true,
      failIfUnavailable: true,
      autoAllowBashIfSandboxed: true,
      allowUnsandboxedCommands: false,
      credentials: { envVars: [...new Set(hidden)].map((name) => ({ name, mode: 'deny' })) },
      filesystem: {
        allowWrite: rules?.writable ?? openCaches(run),
        denyWrite: task.repos.map((repo) => repo.commonDir),
        denyRead: [join(claudeFolder(run), '.credentials.json'), ...(rules ? closedFolders(run) : [])],
        ...(rules && { allowRead: [...rules.readable, ...rules.writable, ...task.repos.map((repo) => repo.path)] }),
      },
      // On macOS a command cannot listen on a port without this.
      network: { allowLocalBinding: true, ...(rules && networkOf(rules)) },
    },
  };
}

function closedFolders({ env, task, context }: CliRun): string[] {
  return [homeFolder(env), ...offLimits(task, context.config)];
}

function networkOf({ hosts, writable }: SandboxRules): object {
  const allowUnixSockets = writable.filter((path) => statSync(path, { throwIfNoEntry: false })?.isSocket());
  return { allowedDomains: hosts, strictAllowlist: true, allowUnixSockets };
}

/** `--allowedTools` takes any number of arguments, and each may list several rules. */
function narrowAllowedTools(args: string[], run: CliRun): string[] {
  let inList = false;
  return args.flatMap((arg) => {
    const isFlag = arg.startsWith('-');
    if (isFlag) inList = hasFlag([arg], '--allowedTools', '--allowed-tools');
    if (!inList) return [arg];
    const rules = (isFlag ? arg.replace(/^[^=]*=?/, '') : arg).match(/[^\s,(]+(\([^)]*\))?/g) ?? [];
    const wide = rules.filter((rule) => widens(rule, run));
    warnLeftOut(wide, '--allowedTools', run);
    return rules.filter((rule) => !wide.includes(rule)).map((rule) => `--allowedTools=${rule}`);
  });
}
