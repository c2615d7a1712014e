import { definePlugin } from '@repoyoke/core';

export default definePlugin({
  name: 'instructions',
  apiVersion: 1,
  apply(hooks) {
    // Before every provider, since one may pass the prompt on in its own way.
    hooks.buildProviderArgs.tapPromise({ name: 'instructions', stage: -100 }, async (launch, request) => {
      if (request.extraRoots.length === 0) return launch;
      const { withInstructions } = await import('./instructions.ts');
      return withInstructions(launch, request);
    });
  },
});
