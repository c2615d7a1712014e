import { definePlugin } from '@repoyoke/core';
import { copyKeys } from './keys.ts';

/** Before the install, the providers and the sandbox. */
const FIRST = { name: 'carry-over', stage: -150 };

export default definePlugin({
  name: 'carry-over',
  apiVersion: 1,
  apply(hooks, context) {
    const submodules = () => import('./submodules.ts');
    const postCheckout = () => import('./post-checkout.ts');
    const sparse = () => import('./sparse.ts');
    const variables = () => import('./variables.ts');

    hooks.beforeCheckout.tap(FIRST, ({ repo }) => copyKeys(repo, repo.gitDir));
    hooks.setupWorktree.tapPromise(FIRST, async (request) => {
      await (await submodules()).fillSubmodules(request, request.repo.gitDir, context);
      await (await postCheckout()).runOncePerWorktree(request, context);
    });
    hooks.setupWorktree.tapPromise({ ...FIRST, stage: 150 }, async (request) =>
      (await import('./left-behind.ts')).nameWhatIsLeftBehind(request, context),
    );
    hooks.refreshWorktree.tapPromise(FIRST, async (request) => (await submodules()).nameMovedSubmodules(request));
    hooks.setupRoom.tapPromise(FIRST, async (request) => {
      await (await import('./room.ts')).completeCheckout(request, context);
      if (request.use !== 'warm-up') await (await postCheckout()).runPostCheckout(request, context);
    });

    hooks.composePrompt.tapPromise(FIRST.name, async (sections, { task }) => [
      ...sections,
      ...(await (await sparse()).describeSparseRepos(task)),
    ]);
    // An agent that confines itself does not pass `confineCommand`.
    hooks.buildProviderArgs.tapPromise(FIRST, async (launch, { task }) =>
      (await variables()).forAgent(launch, task, context),
    );
    hooks.confineCommand.tapPromise(FIRST, async (command, request) =>
      ['agent', 'probe'].includes(request.purpose) ? command : (await variables()).forCommand(command, request),
    );
  },
});
