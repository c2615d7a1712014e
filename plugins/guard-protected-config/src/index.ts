import { definePlugin } from '@repoyoke/core';
import { checkRepoNames } from './options.ts';
import type { Options } from './options.ts';

const name = 'guard-protected-config';

const POLICY =
  '## Protected files\n\nLeave protected files alone: package.json, package manager, CI and git-hook config, and agent ' +
  'settings and instruction files. If one of them has to change, describe the change in your final message.';

function patterns(description: string): object {
  return { type: 'array', items: { type: 'string', minLength: 1 }, description };
}

export default definePlugin<Options>({
  name,
  apiVersion: 1,
  optionsSchema: {
    type: 'object',
    additionalProperties: false,
    properties: {
      protect: patterns(
        'More paths to protect, as globs from the top of each repo. `<repo>:` limits one to that repo.',
      ),
      allow: patterns('Paths that may change without a finding, written as for `protect`. It wins over `protect`.'),
    },
  },
  apply(hooks, context) {
    const guard = () => import('./guard.ts');

    hooks.resolveRepos.tap({ name, stage: Infinity }, (repos) => {
      checkRepoNames(context.options, repos);
      return repos;
    });
    hooks.composePrompt.tap(name, (sections, { task }) => (task.repos.length > 1 ? [...sections, POLICY] : sections));
    hooks.captureBaseline.tapPromise(name, async (request) => {
      if (request.moment !== 'before-setup') await (await guard()).capture(request, context);
    });
    hooks.checkProtected.tapPromise(name, async (request) => {
      if (request.phase === 'tree') await (await guard()).check(request, context);
    });
    hooks.revertFinding.tapPromise(name, async (request) =>
      request.finding.guard === name ? (await import('./on-disk.ts')).revertOnDisk(request) : undefined,
    );
  },
});
