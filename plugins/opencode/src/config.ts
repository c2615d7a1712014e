import { messageOf, RepoyokeError } from '@repoyoke/core';
import { parseJson } from '@repoyoke/core/helpers';
import { offLimits } from '@repoyoke/provider-kit';
import type { CliRun } from '@repoyoke/provider-kit';
import merge from 'deepmerge';
import { pathsThroughLinks } from './links.ts';
import { writeLongWaitPlugin } from './long-wait.ts';

/** By tool, then by pattern. The last rule that matches wins. */
type Permissions = Record<string, Record<string, Action>>;
type Action = 'allow' | 'deny';

interface Config {
  default_agent?: string;
  instructions?: string[];
  formatter?: false;
  lsp?: false;
  shell?: string;
  permission?: Permissions;
  agent?: Record<string, { permission: Permissions }>;
}

const GIT_POINTERS = ['.git', '*/.git'];

const NOTHING = all('deny', ['*']);

/** These load config files that the agent can write, and some of those are programs. */
const NO_TOOLING: Config = { formatter: false, lsp: false };

/** Only bash hands its commands over to where the login is hidden. */
const BASH: Config = { shell: '/bin/bash' };

/** `"permission": "deny"` is short for a rule on every tool. Spelled out, it survives the merge. */
function spellOut(key: string, value: unknown): unknown {
  return key === 'permission' && typeof value === 'string' ? { '*': value } : value;
}

function readUserConfig(text = ''): Config {
  try {
    return { ...JSON.parse(JSON.stringify(parseJson(text) ?? {}), spellOut) };
  } catch (error) {
    throw new RepoyokeError('config', `OPENCODE_CONFIG_CONTENT is not valid JSON: ${messageOf(error)}.`, {
      hints: ['Mend or unset the variable, then resume the task.'],
    });
  }
}

function all(action: Action, patterns: string[]): Record<string, Action> {
  return Object.fromEntries(patterns.map((pattern) => [pattern, action]));
}

function below(folders: string[]): string[] {
  return folders.map((folder) => `${folder}/*`);
}

async function grants({
  confinement,
  extraRoots,
  allowedCommands,
  task,
  context,
  rules: granted,
}: CliRun): Promise<Permissions> {
  const sandboxed = confinement === 'outer-sandbox';
  const open = ['/tmp', ...(granted?.readable ?? []), ...(granted?.writable ?? [])];
  const beyond = { ...all('allow', below(open)), ...all('deny', below(offLimits(task, context.config))) };
  const roots = all('allow', below(extraRoots.map((repo) => repo.path)));
  const rules: Permissions = {
    external_directory: { ...NOTHING, ...(sandboxed && beyond), ...roots },
    // A subagent has permissions of its own.
    ...(!sandboxed && { bash: { ...NOTHING, ...all('allow', allowedCommands) }, task: NOTHING }),
  };
  const edit = all('deny', [...GIT_POINTERS, ...(sandboxed ? [] : await pathsThroughLinks(task))]);
  // Merging keeps a key where the user's config first had it, so that a later rule of theirs could win. A tool's name is
  // a pattern too, and under a spelling of their own these rules come last.
  const last = Object.fromEntries(Object.entries({ ...rules, edit }).map(([tool, rule]) => [`${tool}*`, rule]));
  return { ...rules, ...last };
}

/** The user's `OPENCODE_CONFIG_CONTENT` with the grant in it, and the agent that the grant is for. */
export async function grantedConfig(
  run: CliRun,
  chosenAgent?: string,
  instructions?: string,
): Promise<{ agent: string; content: string }> {
  const user = readUserConfig(run.env.OPENCODE_CONFIG_CONTENT);
  const agent = chosenAgent ?? user.default_agent ?? 'build';
  const permission = await grants(run);
  // The agent's own rules are the strongest. Those at the top reach the other agents.
  const ours = {
    permission,
    agent: { [agent]: { permission } },
    // With no terminal, a question is a refusal. Without this it would end the run as well.
    ...(!run.interactive && {
      experimental: { continue_loop_on_deny: true },
      plugin: [writeLongWaitPlugin(run.scratch)],
    }),
    ...(instructions && { instructions: [instructions] }),
  };
  return {
    agent,
    content: JSON.stringify(merge.all([user, ours, run.confinement === 'edits-only' ? NO_TOOLING : BASH])),
  };
}
