import type { Git, RawPath } from '../contract/git.ts';
import { displayPath } from './paths.ts';

/** In a partial clone, a missing object would start a fetch, with whatever program the config names. */
export const OFFLINE = { env: { GIT_ALLOW_PROTOCOL: 'none' } };

/** The submodule's config is the agent's to write and has no baseline, so none of its own filters may run. */
export async function dirtyFilesOfSubmodule(git: Git): Promise<RawPath[]> {
  const fields = await git.fields(['config', '--list', '--includes', '--show-scope', '--name-only', '-z']);
  const filters = fields
    .filter((key, at) => /^(?:filter|lfs\.extension)\./.test(key) && ['local', 'worktree'].includes(fields[at - 1]!))
    .map(displayPath);
  if (filters.some((key) => key.includes('\ufffd'))) throw new Error('A filter in a submodule cannot be switched off');
  const status = await git.fields(
    ['status', '--porcelain', '-z', '--no-renames', '-uall', '--ignore-submodules=dirty'],
    {
      ...OFFLINE,
      config: Object.fromEntries(filters.map((key) => [key, ''])),
    },
  );
  return status.map((entry) => entry.slice(3));
}
