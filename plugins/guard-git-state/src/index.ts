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
    hooks.beforeRun.tapPromise(name, async ({ task, confined, baseCode }) => {
      if (!confined && !baseCode) await (await guard()).beforeUnconfinedRun(task);
    });
    hooks.afterCommand.tapPromise(name, async ({ task }) => (await guard()).afterCommand(task));
    hooks.beforeRemove.tapPromise(name, async (request) => (await guard()).beforeRemoval(request));
  },
});
