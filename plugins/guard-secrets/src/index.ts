import { definePlugin } from '@repoyoke/core';

const name = 'guard-secrets';

export default definePlugin({
  name,
  apiVersion: 1,
  apply(hooks) {
    hooks.checkProtected.tapPromise(name, async (request) => {
      if (request.changes.length > 0) await (await import('./guard.ts')).check(request);
      const head = request.phase === 'tree' && !request.merged && (await request.repo.head()).commit;
      if (head && head !== request.from) await (await import('./history.ts')).checkHistory(request, head);
    });
  },
});
