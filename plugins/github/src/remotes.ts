import { RepoyokeError } from '@repoyoke/core';
import type { PluginContext, TaskRepo } from '@repoyoke/core';

/** A git remote, and the repository on GitHub that it stands for. */
export interface Remote {
  name: string;
  host: string;
  owner: string;
  repository: string;
}

export interface Route {
  /** Where the pull request is opened. */
  base: Remote;
  /** Where the branch is pushed: the same remote, or a fork. */
  head: Remote;
}

/** `scheme://[user@]host[:port]/owner/name` or `[user@]host:owner/name`. */
const ADDRESS =
  /^(?:(?<scheme>[a-z+]+):\/\/(?:[^/]*@)?(?<host>[\w.-]+)(?::\d+)?\/|(?:[^/:]*@)?(?<sshHost>\w[\w.-]*):\/?)(?<owner>[\w.-]+)\/(?<repository>[\w.-]+?)(?:\.git)?\/?$/;

/** Follows the settings by which git itself would pull and push the integration branch. */
export async function routeOf(repo: TaskRepo, context: PluginContext): Promise<Route> {
  const setting = (key: string): Promise<string | undefined> => userSetting(repo, key);
  const branch = `branch.${repo.integrationBranch}`;
  const tracked = await setting(`${branch}.remote`);
  const pulled = tracked && tracked !== '.' ? tracked : 'origin';
  const pushed = (await setting(`${branch}.pushRemote`)) ?? (await setting('remote.pushDefault')) ?? pulled;
  const base = await remoteOf(repo, pulled, context);
  return { base, head: pushed === pulled ? base : await remoteOf(repo, pushed, context) };
}

/** A git setting as the user has it, not as repoyoke overrides it for its own calls. */
export async function userSetting(repo: TaskRepo, key: string): Promise<string | undefined> {
  const { stdout } = await repo.sourceGit.attempt(['config', '-z', '--show-scope', '--get-all', key]);
  const fields = stdout.toString().split('\0');
  return fields.findLast((_, at) => at % 2 === 1 && fields[at - 1] !== 'command');
}

async function remoteOf(repo: TaskRepo, name: string, context: PluginContext): Promise<Remote> {
  const written = await userSetting(repo, `remote.${name}.url`);
  const unusable = (problem: string, verb: string): RepoyokeError =>
    new RepoyokeError('usage', `${problem}.`, {
      reason: 'remote',
      hints: [`In ${repo.source}: git remote ${verb} ${name} <its URL on GitHub>`],
    });
  if (!written) throw unusable(`There is no remote named ${name}`, 'add');

  // `insteadOf` either spells out a short form such as `gh:`, or sends a full address to a mirror.
  const isFull = /^[^/]*\.[^/]*:|:\/\//.test(written);
  const url = isFull ? written : await repo.sourceGit.text(['remote', 'get-url', '--', name]);
  const { scheme = 'ssh', sshHost, host = sshHost, owner, repository } = ADDRESS.exec(url)?.groups ?? {};
  if (!host || !owner || !repository) throw unusable(`The remote ${name} is not on GitHub: ${url}`, 'set-url');
  return { name, host: scheme.includes('ssh') ? await realHost(host, context) : host, owner, repository };
}

/** People with several accounts give GitHub other names in their SSH config. `ssh -G` reads it and connects nowhere. */
async function realHost(alias: string, context: PluginContext): Promise<string> {
  const { stdout } = await context.exec('ssh', ['-G', '--', alias]);
  const host = /^hostname (.+)$/m.exec(stdout)?.[1] ?? alias;
  return host === 'ssh.github.com' ? 'github.com' : host;
}
