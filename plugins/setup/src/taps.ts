import type { PluginContext, RefreshRequest, RoomRequest, SetupRequest } from '@repoyoke/core';
import { refresh } from './changes.ts';
import { withoutHookInstalls } from './hooks/keep-out.ts';
import type { Job } from './job.ts';
import type { InstallStore } from './kept/install.ts';
import { roomInstall } from './kept/room-install.ts';
import { setUp } from './set-up.ts';

type Context = PluginContext<unknown>;

export function setUpWorktree(request: SetupRequest, context: Context, store: InstallStore | undefined): Promise<void> {
  return setUp(worktreeJob(request, context), store);
}

export function refreshWorktree(request: RefreshRequest, context: Context): Promise<void> {
  return refresh(worktreeJob(request, context), request.changed);
}

export function setUpRoom(room: RoomRequest, context: Context): Promise<void> {
  return setUp({ ...room, room, context, root: room.checkout.path }, roomInstall(room, context));
}

function worktreeJob(request: SetupRequest, context: Context): Job {
  return { ...request, context, root: request.checkout.path, run: withoutHookInstalls(request, context) };
}
