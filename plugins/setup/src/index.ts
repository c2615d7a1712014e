import { definePlugin } from '@repoyoke/core';
import { Shelf } from '@repoyoke/shelf';
import type { ShelvedInstalls } from './kept/shelved-installs.ts';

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
    let loaded: Promise<ShelvedInstalls> | undefined;
    const shelved = (): Promise<ShelvedInstalls> =>
      (loaded ??= import('./kept/shelved-installs.ts').then(
        (module) => new module.ShelvedInstalls(context, shelf, keep),
      ));

    hooks.findLinks.tapPromise('setup', async (links, { task, site }) => [
      ...links,
      ...(await (await import('./links/find.ts')).findLinks(task, site)),
    ]);
    hooks.setupWorktree.tapPromise('setup', async (request) =>
      (await import('./taps.ts')).setUpWorktree(request, context, keep > 0 ? await shelved() : undefined),
    );
    hooks.refreshWorktree.tapPromise('setup', async (request) =>
      (await import('./taps.ts')).refreshWorktree(request, context),
    );
    hooks.buildProviderArgs.tapPromise('setup', async (launch, { task }) => {
      if (task.repos.length > 1) await (await import('./links/restore.ts')).restoreLinks(task, context);
      return launch;
    });
    hooks.planRoom.tapPromise('setup', async (request) => (await import('./changes.ts')).planRoom(request));
    hooks.setupRoom.tapPromise('setup', async (request) => (await import('./taps.ts')).setUpRoom(request, context));
    hooks.beforeRemove.tapPromise('setup', async (request) => {
      await (await import('./teardown.ts')).tearDown(request);
      if (!request.discard) await (await shelved()).shelveAheadOfLossCheck(request.repo);
    });
    // Takes the install away, ahead of the taps that take the rest.
    hooks.removeWorktree.tapPromise({ name: 'setup', stage: -10 }, async ({ repo, formerPath }) => {
      await (await shelved()).shelve(repo, formerPath);
      return undefined;
    });
    hooks.diagnose.tapPromise('setup', ({ add }) => shelf.diagnose(add));
    hooks.prune.tap('setup', (request) => shelf.prune(request));
  },
});
