import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Launch } from '@repoyoke/core';
import { homeFolder, nestableBubblewrap, openCaches, present, privateHome } from '@repoyoke/provider-kit';
import { withHiddenLogin, withNeeds } from '@repoyoke/provider-kit';
import type { CliOptions, CliRun } from '@repoyoke/provider-kit';
import { codexFolder } from './needs.ts';
import { overrides, profileArgs } from './profile.ts';

export interface CodexOptions extends CliOptions {
  network?: boolean;
}

const LOGIN_FILE = 'auth.json';
const SHARED = ['agents', 'hooks', 'plugins', 'prompts', 'rules', 'skills'];

const GRANT =
  "Edits and commands in the task's worktrees, a private temp folder and the tool caches (codex's sandbox).";
const HOOKS = "Hooks and MCP servers from codex's config run outside its sandbox.";
const READS = "Commands can read the user's files.";
const OFFLINE = "Commands have no network, which also fails Node's execSync. The network option allows both.";
const RULES = "A command that codex's rules files allow runs outside its sandbox.";

/**
 * Inside repoyoke's sandbox codex keeps its own, which hides its login and its folder from its commands. Its own cannot
 * pass on a device or a single file, and may not work in there at all.
 */
export async function inSandbox(given: Launch, run: CliRun, secrets: string[]): Promise<Launch> {
  const { env, rules, lifted, task, scratch } = run;
  const home = privateHome(given, run, {
    real: codexFolder(env),
    shared: SHARED,
    sessions: 'sessions',
    login: LOGIN_FILE,
  });
  keepTrustInHooks(codexFolder(env), home.folder);
  // Codex sets up no helper programs in a home that lies in its temp folder.
  const TMPDIR = join(scratch, 'tmp');
  const launch = withNeeds(
    { ...home.launch, env: { ...given.env, CODEX_HOME: home.folder, TMPDIR } },
    { readable: [homeFolder(env, '.agents/skills')], stateFolders: [TMPDIR] },
  );
  const granted = (rules?.writable ?? []).map((path) => ({ path, stats: statSync(path, { throwIfNoEntry: false }) }));
  const writable = granted.filter(({ stats }) => !stats?.isSocket());
  const blocksGrant = writable.some(({ stats }) => stats && !stats.isDirectory());
  if (lifted || blocksGrant || !(await nestableBubblewrap(run))) {
    const args = lifted ? [] : ['--sandbox', 'danger-full-access', ...overrides({ approval_policy: 'never' })];
    const except = [...home.links, join(home.folder, 'tmp')];
    return withHiddenLogin({ ...launch, args: [...launch.args, ...args] }, run, {
      paths: [home.folder, ...secrets],
      except,
    });
  }
  const profile = profileArgs({
    readable: [':root', home.folder],
    writable: [
      '/tmp',
      TMPDIR,
      homeFolder(env),
      ...task.repos.map(({ gitDir }) => gitDir),
      ...writable.map(({ path }) => path),
    ],
    denied: [...home.copies, ...secrets],
    network: { enabled: true },
  });
  // With its own proxy off, commands use repoyoke's, and its ports.
  const args = [...profile, ...overrides({ 'features.network_proxy': false })];
  return { ...launch, args: [...launch.args, ...args] };
}

/** Codex runs a hook only if the user has trusted it, and notes that under the path of the hook's file. */
function keepTrustInHooks(real: string, home: string): void {
  for (const file of present(join(home, 'config.toml'))) {
    let text = readFileSync(file, 'utf8');
    for (const name of ['hooks.json', 'config.toml'])
      text = text.replaceAll(`"${join(real, name)}:`, () => `"${join(home, name)}:`);
    writeFileSync(file, text);
  }
}

/** Where repoyoke's sandbox is not around codex. Its own is set to the same rules, if there are any. */
export function inOwnSandbox(launch: Launch, run: CliRun<CodexOptions>, secrets: string[]): Launch {
  const { rules, scratch, env, context, interactive } = run;
  const { network = false } = context.options;
  const domains = Object.fromEntries((rules?.hosts ?? []).map((host) => [host.replace(/:\d+$/, ''), 'allow']));
  const profile = {
    readable: rules ? [':minimal', ...present(...rules.readable)] : [':root'],
    writable: [scratch, ...(rules ? present(...rules.writable) : openCaches(run))],
    denied: [...present(join(codexFolder(env), LOGIN_FILE)), ...secrets],
    network: rules ? { enabled: true, domains, allow_local_binding: true } : { enabled: network },
  };
  const settings = overrides({ 'features.network_proxy': !!rules, ...(rules && { web_search: 'disabled' }) });
  return {
    ...launch,
    args: [...launch.args, ...profileArgs(profile), ...settings],
    env: { ...launch.env, TMPDIR: scratch },
    grants: [GRANT, ...(network && !rules ? ['The network.'] : []), ...launch.grants],
    limits: [
      HOOKS,
      ...(rules ? [] : [READS]),
      ...(rules || network ? [] : [OFFLINE]),
      ...(interactive ? [RULES] : []),
      ...launch.limits,
    ],
  };
}
