import { RepoyokeError } from '@repoyoke/core';
import type { TaskRepo } from '@repoyoke/core';
import type { Address, Context } from './hub.ts';

/** A git remote, and the repository on GitHub that it stands for. */
export interface Remote extends Address {
  name: string;
}

export interface Route {
  /** Where the pull request is opened. */
  base: Remote;
  /** Where the branch is pushed: the same repository, or a fork. */
  head: Remote;
}

type Clone = Pick<TaskRepo, 'source' | 'sourceGit' | 'integrationBranch'>;

/** `scheme://[user@]host[:port]/owner/name` or `[user@]host:owner/name`. */
const ADDRESS =
  /^(?:(?<scheme>[a-z+]+):\/\/(?:[^/]*@)?(?<host>[\w.-]+)(?::\d+)?\/|(?:[^/:]*@)?(?<sshHost>\w[\w.-]*):\/?)(?<fullName>[\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/;

/** Follows the settings by which git itself would pull and push the integration branch. */
export async function routeOf(repo: Clone, context: Context): Promise<Route> {
  const setting = async (key: string): Promise<string | undefined> => (await userSettings(repo, key)).at(-1);
  const branch = `branch.${repo.integrationBranch}`;
  const tracked = await setting(`${branch}.remote`);
  const pulled = tracked && tracked !== '.' ? tracked : 'origin';
  const pushed = (await setting(`${branch}.pushRemote`)) ?? (await setting('remote.pushDefault')) ?? pulled;
  const base = await remoteOf(repo, pulled, context);
  const head = pushed === pulled ? base : await remoteOf(repo, pushed, context);

  // Git pushes to every `pushurl`. One on another host is a mirror, and no pull request can come from there.
  const urls = await userSettings(repo, `remote.${pushed}.pushurl`);
  const targets = await Promise.all(urls.map((url) => addressOf(repo, url, context)));
  if (targets.some((target) => target?.host === head.host && target.fullName === head.fullName)) return { base, head };
  return { base, head: { ...head, ...targets.find((target) => target?.host === base.host) } };
}

/** Every value of a git setting as the user has it, not as repoyoke overrides it for its own calls. */
export async function userSettings({ sourceGit }: Clone, key: string): Promise<string[]> {
  const { stdout } = await sourceGit.attempt(['config', '-z', '--show-scope', '--get-all', key]);
  const fields = stdout.toString().split('\0');
  return fields.filter((_, at) => at % 2 === 1 && fields[at - 1] !== 'command');
}

async function remoteOf(repo: Clone, name: string, context: Context): Promise<Remote> {
  // Of several URLs, git fetches from the first.
  const [url] = await userSettings(repo, `remote.${name}.url`);
  const address = url && (await addressOf(repo, url, context));
  if (address) return { name, ...address };
  const problem = url ? `The remote ${name} is not on GitHub: ${url}.` : `There is no remote named ${name}.`;
  throw new RepoyokeError('usage', problem, {
    reason: 'remote',
    hints: [`In ${repo.source}: git remote ${url ? 'set-url' : 'add'} ${name} <its URL on GitHub>`],
  });
}

async function addressOf(repo: Clone, written: string, context: Context): Promise<Address | undefined> {
  // `insteadOf` either spells out a short form such as `gh:`, or sends a full address to a mirror.
  const isFull = /^[^/]*\.[^/]*:|:\/\//.test(written);
  const url = isFull ? written : await repo.sourceGit.text(['ls-remote', '--get-url', '--', written]);
  const { scheme = 'ssh', sshHost, host = sshHost, fullName } = ADDRESS.exec(url)?.groups ?? {};
  if (!host || !fullName) return undefined;
  return { host: scheme.includes('ssh') ? await realHost(host, context) : host, fullName };
}

/** People with several accounts give GitHub other names in their SSH config. `ssh -G` reads it and connects nowhere. */
async function realHost(alias: string, context: Context): Promise<string> {
  const { stdout } = await context.exec('ssh', ['-G', '--', alias]);
  const host = /^hostname (.+)$/m.exec(stdout)?.[1] ?? alias;
  return host === 'ssh.github.com' ? 'github.com' : host;
}
