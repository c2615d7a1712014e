import { definePlugin } from '@repoyoke/core';
import { checkRepoNames } from './options.ts';
import type { Options } from './options.ts';

const name = 'guard-protected-config';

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
      dependencies: {
        enum: ['block', 'allow'],
        description:
          'With `allow`, dependencies from a registry may change, with their lockfiles. Scripts and other sources still block.',
      },
    },
  },
  apply(hooks, context) {
    const guard = () => import('./guard.ts');

    hooks.resolveRepos.tap({ name, stage: Infinity }, (repos) => {
      checkRepoNames(context.options, repos);
      return repos;
    });
    hooks.composePrompt.tapPromise(name, async (sections, { task }) => {
      const policy = (await import('./prompt.ts')).policySection(task, context);
      return policy ? [...sections, policy] : sections;
    });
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
