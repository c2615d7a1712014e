import { join } from 'node:path';
import type { Environment, Launch } from '@repoyoke/core';
import { readIfPresent } from '@repoyoke/core/helpers';
import { homeFolder, hostsOf, loginVariables, privateHome, withHiddenLogin, withNeeds } from '@repoyoke/provider-kit';
import type { CliRun, Needs } from '@repoyoke/provider-kit';

export const SESSIONS = 'session-state';
const SHARED = ['agents', 'extensions', 'hooks', 'installed-plugins', 'instructions', 'skills'];

const HOSTS = ['*.githubcopilot.com', 'api.github.com', 'github.com'];

/** In copilot's order of precedence. */
const TOKENS = ['COPILOT_GITHUB_TOKEN', 'GH_TOKEN', 'GITHUB_TOKEN'];
const PROVIDER_LOGIN = ['COPILOT_PROVIDER_API_KEY', 'COPILOT_PROVIDER_BEARER_TOKEN', 'COPILOT_PROVIDER_HEADERS'];

export function copilotFolder(env: Environment): string {
  return env.COPILOT_HOME || homeFolder(env, '.copilot');
}

/** Only the token that copilot would use is passed. With a model provider of the user's it needs none. */
function needsOf(env: Environment): Needs {
  if (env.COPILOT_PROVIDER_BASE_URL) return { hosts: hostsOf(env.COPILOT_PROVIDER_BASE_URL), login: PROVIDER_LOGIN };
  const enterprise = (env.COPILOT_GH_HOST || env.GH_HOST)?.replace(/^https:\/\/|\/$/g, '');
  return {
    hosts: [...HOSTS, ...(enterprise && enterprise !== 'github.com' ? [enterprise, `*.${enterprise}`] : [])],
    login: [TOKENS.find((name) => env[name]) ?? TOKENS[0]!],
  };
}

/** Copilot would ask the desktop's keyring, then `gh`. Neither is in reach from the sandbox, so they are asked here. */
async function storedToken({ env, context }: CliRun): Promise<string | undefined> {
  const isAtHand = env.COPILOT_PROVIDER_BASE_URL || TOKENS.some((name) => env[name]);
  if (isAtHand || /"(gh[ou]_|github_pat_)/.test(readIfPresent(join(copilotFolder(env), 'config.json')) ?? ''))
    return undefined;
  const keyring =
    process.platform === 'darwin'
      ? ['security', 'find-generic-password', '-w', '-s', 'copilot-cli']
      : ['secret-tool', 'lookup', 'service', 'copilot-cli'];
  for (const [command = '', ...args] of [keyring, ['gh', 'auth', 'token']]) {
    const { exitCode, stdout } = await context.exec(command, args, { cwd: '/', input: '', timeoutMs: 20_000 });
    if (exitCode === 0 && stdout.trim()) return stdout.trim();
  }
  return undefined;
}

export async function inSandbox(given: Launch, run: CliRun): Promise<{ launch: Launch; home: string }> {
  const token = await storedToken(run);
  const home = privateHome(withNeeds(given, needsOf(run.env)), run, {
    real: copilotFolder(run.env),
    shared: SHARED,
    sessions: SESSIONS,
  });
  const env = { ...given.env, COPILOT_HOME: home.folder, ...(token && { COPILOT_GITHUB_TOKEN: token }) };
  const hidden = loginVariables({ ...home.launch, env }, run);
  const args = [
    ...given.args,
    // Paths and hosts are the sandbox's to judge. Copilot's own checks would refuse what the user has granted.
    '--allow-tool=shell',
    '--allow-all-paths',
    '--allow-all-urls',
    '--bash-env=on',
    ...['/proc/**', ...home.copies].map((path) => `--deny-tool=read(${path})`),
    ...(hidden.length > 0 ? [`--secret-env-vars=${hidden.join(',')}`] : []),
  ];
  const launch = await withHiddenLogin({ ...home.launch, args, env }, run, {
    paths: [home.folder],
    except: home.links,
  });
  return { launch, home: home.folder };
}
