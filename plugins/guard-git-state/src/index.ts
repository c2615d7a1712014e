import { definePlugin } from '@repoyoke/core';
import type { createGuard } from './guard.ts';

const name = 'guard-git-state';

export default definePlugin({
  name,
  apiVersion: 1,
  apply(hooks, context) {
    let loaded: Promise<ReturnType<typeof createGuard>> | undefined;
    const guard = () => (loaded ??= import('./guard.ts').then((module) => module.createGuard(context)));

    hooks.captureBaseline.tapPromise(name, async (request) => (await guard()).capture(request));
    hooks.checkProtected.tapPromise(name, async (request) => (await guard()).check(request));
    hooks.revertFinding.tapPromise(name, async (request) =>
      request.finding.guard === name ? (await guard()).revert(request) : undefined,
    );
    // Last, to see whether any tap confined the command.
    hooks.confineCommand.tapPromise({ name, stage: Infinity }, async (command, { purpose, task }) => {
      if (purpose !== 'probe' && !command.confined) await (await guard()).beforeUnconfinedRun(task);
      return command;
    });
    // The one hook that also fires after a set-up has failed.
    hooks.recordEvidence.tapPromise(name, async ({ task }) => (await guard()).afterCommand(task));
    hooks.removeWorktree.tapPromise({ name, stage: -1 }, async (request) => {
      await (await guard()).beforeRemoval(request);
      return undefined;
    });
  },
});
