import { basename, resolve } from 'node:path';
import type { Git } from '@repoyoke/core';
import { likelyValidations } from '@repoyoke/ecosystems';

/** What a checkout shows of how it is worked in. */
export interface Survey {
  /** Undefined while the repo has no branch to tell by. */
  integration_branch: string | undefined;
  url: string | undefined;
  validate: string[];
}

export async function survey(git: Git, folder: string): Promise<Survey> {
  const answer = async (...args: string[]): Promise<string> => (await git.attempt(args)).stdout.toString().trim();
  const remotes = (await answer('remote')).split('\n');
  const remote = remotes.includes('origin') ? 'origin' : remotes[0];
  const url = remote && (await answer('config', '--get', `remote.${remote}.url`));

  // The branch that happens to be checked out comes last: it is as likely to be somebody's feature.
  const prefix = `refs/remotes/${remote}/`;
  const ofRemote = remote && (await answer('symbolic-ref', '--quiet', `${prefix}HEAD`)).slice(prefix.length);
  const current = await answer('branch', '--show-current');
  const branches = (await answer('for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads')).split('\n');
  const usual = ['main', 'master', await answer('config', '--get', 'init.defaultBranch'), 'trunk', 'develop'];
  return {
    integration_branch: ofRemote || usual.find((name) => name && branches.includes(name)) || current || undefined,
    url: url ? shareable(url, folder) : undefined,
    validate: likelyValidations(folder),
  };
}

/** The config is committed, so the URL must hold no token, and must not depend on the checkout's own place. */
function shareable(url: string, folder: string): string {
  if (url.startsWith('.')) return resolve(folder, url);
  return url.replace(/^(https?:\/\/)[^/]*@/i, '$1').replace(/^(\w+:\/\/[^/:@]*):[^/]*@/, '$1@');
}

/** Valid, distinct names from folder names. */
export function repoNames(paths: string[]): string[] {
  const taken = new Set(['project', 'names']);
  return paths.map((path) => {
    const words = basename(path, '.git')
      .normalize('NFKD')
      .replaceAll(/\p{M}/gu, '')
      .toLowerCase()
      .match(/[a-z0-9]+/g);
    const stem = words?.join('-').slice(0, 90) ?? 'repo';
    let name = stem;
    for (let suffix = 2; taken.has(name); suffix++) name = `${stem}-${suffix}`;
    taken.add(name);
    return name;
  });
}
