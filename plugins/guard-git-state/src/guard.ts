import type { BaselineRequest, CheckRequest, PluginContext, RepoRequest } from '@repoyoke/core';
import type { RevertOutcome, RevertRequest, Task } from '@repoyoke/core';
import { captureCheckout, warnAboutCheckout } from './checkout.ts';
import { captureHead, checkHead, revertHead } from './head.ts';
import { captureIgnored, checkIgnored, revertIgnored } from './ignored.ts';
import { captureNested, checkNestedRepos, checkSubmodules, revertNested } from './nested.ts';
import { checkPointer, revertPointer } from './pointer.ts';
import { repairShared } from './repair.ts';
import { SharedGuard } from './shared.ts';
import { captureStash, warnAboutStaged, warnAboutStash, warnAboutStrays } from './warnings.ts';

/** The order of the guard's work. Each subject has its own file. */
export function createGuard(context: PluginContext) {
  const shared = new SharedGuard(context);

  async function checkState(request: CheckRequest): Promise<void> {
    checkPointer(request);
    await Promise.all([checkHead(request), shared.check(request), checkNestedRepos(request)]);
    if (request.repo.isProject) warnAboutStrays(request.task);
    if (request.afterRun) await warnAboutStash(request);
    await warnAboutCheckout(request);
  }

  async function checkTree(request: CheckRequest): Promise<void> {
    shared.settle(request);
    warnAboutStaged(request);
    await Promise.all([checkSubmodules(request, context), checkIgnored(request)]);
  }

  return {
    async capture(request: BaselineRequest): Promise<void> {
      if (request.moment === 'before-setup') {
        await shared.startSetup(request);
      } else if (request.moment === 'after-setup') {
        await Promise.all([shared.endSetup(request), captureNested(request, context), captureIgnored(request)]);
      } else {
        await Promise.all([captureStash(request), captureHead(request), shared.capture(request)]);
      }
    },

    async check(request: CheckRequest): Promise<void> {
      if (request.phase === 'state') await checkState(request);
      else if (!request.merged) await checkTree(request);
    },

    async revert(request: RevertRequest): Promise<RevertOutcome | undefined> {
      const { finding, repo } = request;
      if (finding.kind === 'file') return revertIgnored(request);
      switch (finding.id) {
        case repo.label('HEAD'):
          return revertHead(request);
        case repo.label('.git'):
          return revertPointer(request);
        case repo.label('config'):
        case repo.label('hooks'):
          return repairShared(request, await shared.openChanges({ ...request, afterRun: true }));
        default:
          return (await revertIgnored(request)) ?? revertNested(request);
      }
    },

    async beforeUnconfinedRun(task: Task): Promise<void> {
      await Promise.all(task.repos.map((repo) => captureCheckout({ task, repo })));
    },

    async afterCommand(task: Task): Promise<void> {
      await Promise.all(task.repos.map((repo) => shared.endSetup({ task, repo })));
    },

    beforeRemoval: (request: RepoRequest): Promise<void> => shared.warnAboutTiedHooks(request),
  };
}
