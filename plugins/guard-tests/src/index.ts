import { definePlugin } from '@repoyoke/core';

const name = 'guard-tests';

export default definePlugin({
  name,
  apiVersion: 1,
  apply(hooks) {
    const guard = () => import('./guard.ts');

    hooks.checkProtected.tapPromise(name, async (request) => {
      if (request.phase === 'tree' && !request.merged) await (await guard()).check(request);
    });
    hooks.revertFinding.tapPromise(name, async (request) =>
      request.finding.guard === name ? (await guard()).revert(request) : undefined,
    );
  },
});
