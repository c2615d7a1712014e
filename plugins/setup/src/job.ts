import { isRepoyokeError, messageOf, RepoyokeError } from '@repoyoke/core';
import type { PluginContext, RoomRequest, SetupRequest } from '@repoyoke/core';

/** The set-up of one checkout: a worktree, or one in a clean room. */
export interface Job extends SetupRequest {
  context: PluginContext<unknown>;
  /** The checkout's path. */
  root: string;
  room?: RoomRequest;
}

export function setupFailure(message: string, hints: string[] = []): RepoyokeError {
  return new RepoyokeError('command', message, { reason: 'setup', hints });
}

/** False for an interruption, and for a fault of repoyoke's own. */
export function isSetupFailure(error: unknown): error is RepoyokeError {
  return isRepoyokeError(error) && error.kind === 'command' && error.reason === 'setup';
}

/** Resolves with the failure of `work`, if it had one. */
export async function failureOf(work: Promise<unknown>): Promise<RepoyokeError | undefined> {
  try {
    await work;
    return undefined;
  } catch (error) {
    if (isSetupFailure(error)) return error;
    throw error;
  }
}

/** Keeping only saves time: whatever goes wrong in it, doing the work again is still right. */
export async function tryKeeping<Result>(
  { context, repo }: Pick<Job, 'context' | 'repo'>,
  work: () => Promise<Result>,
): Promise<Result | undefined> {
  try {
    return await work();
  } catch (error) {
    context.debug(`${repo.name}: not kept: ${messageOf(error)}`);
    return undefined;
  }
}

/** The paths in which a room's checkout differs from the base. A worktree is set up for its base, so it has none. */
export async function changedPaths({ repo, room }: Job): Promise<string[]> {
  return room ? repo.git.fields(['diff-tree', '-r', '-z', '--name-only', repo.base, room.tree]) : [];
}
