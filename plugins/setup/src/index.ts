import { definePlugin } from '@repoyoke/core';
import { Shelf } from '@repoyoke/shelf';
import type { KeptDependencies } from './kept/dependencies.ts';

interface Options {
  keep?: number;
}

export default definePlugin<Options>({
  name: 'setup',
  apiVersion: 1,
  optionsSchema: {
    type: 'object',
    additionalProperties: false,
    properties: {
      keep: {
        description: 'How many untouched installs to keep per repo for later tasks. 0 installs every time.',
        type: 'integer',
        minimum: 0,
        maximum: 100,
        default: 2,
      },
    },
  },
  apply(hooks, context) {
    const { keep = 2 } = context.options;
    const shelf = new Shelf(context, 'kept install');
    let loaded: Promise<KeptDependencies> | undefined;
    const kept = (): Promise<KeptDependencies> =>
      (loaded ??= import('./kept/dependencies.ts').then((module) => new module.KeptDependencies(context, shelf, keep)));

    hooks.setupWorktree.tapPromise('setup', async (request) => {
      const { setUp } = await import('./set-up.ts');
      await setUp(request, context, await kept());
    });
    hooks.refreshWorktree.tapPromise('setup', async (request) => (await import('./set-up.ts')).refresh(request));
    // Takes the install away, ahead of the taps that take the rest.
    hooks.removeWorktree.tapPromise({ name: 'setup', stage: -10 }, async ({ repo, formerPath }) => {
      await (await kept()).shelve(repo, formerPath);
      return undefined;
    });
    hooks.diagnose.tapPromise('setup', ({ add }) => shelf.diagnose(add));
    hooks.prune.tap('setup', (request) => shelf.prune(request));
  },
});
