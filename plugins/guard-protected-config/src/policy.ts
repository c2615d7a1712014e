import { displayPath } from '@repoyoke/core';
import type { PluginContext, RawPath, RepoRequest } from '@repoyoke/core';
import { DISPOSABLE_FOLDERS, parentsOf } from '@repoyoke/core/helpers';
import { covering, leadingTo, literal } from './globs.ts';
import { globsFor } from './options.ts';
import type { Options } from './options.ts';
import { ownFiles } from './own-files.ts';
import { PROTECTED } from './rules.ts';

/** What is protected in one repo, by name alone. */
export interface Policy {
  allows(path: RawPath): boolean;
  /** The words for a protected path. A link is protected on the way to such a path too. */
  describe(path: RawPath, isLink?: boolean): string | undefined;
  /** The outermost folder of a path whose files are a tool's business, such as `node_modules`. */
  foreignFolder(path: RawPath, alsoForeign?: (folder: RawPath) => boolean): RawPath | undefined;
}

export async function policyFor(request: RepoRequest, context: PluginContext<Options>): Promise<Policy> {
  const { name } = request.repo;
  const own = Object.entries(await ownFiles(request, context)).map(([path, what]) => [what, [literal(path)]] as const);
  const chosen = [...own, ['protected by your config', globsFor(name, context.options.protect)] as const];
  const groups = [...Object.entries(PROTECTED), ...chosen];
  const matchers = groups.map(([what, globs]) => ({ what, matches: covering(globs) }));
  const isChosen = covering(chosen.flatMap(([, globs]) => globs));
  const isAllowed = covering(globsFor(name, context.options.allow));
  let leads: ReturnType<typeof leadingTo> | undefined;

  const policy: Policy = {
    allows: (path) => isAllowed(displayPath(path)),
    describe(path, isLink = false) {
      const text = displayPath(path);
      const what = matchers.find(({ matches }) => matches(text))?.what;
      const onTheWay = !what && isLink && (leads ??= leadingTo(groups.flatMap(([, globs]) => globs)))(text);
      if ((!what && !onTheWay) || isAllowed(text)) return undefined;
      return what ?? 'a link on the way to protected files';
    },
    foreignFolder(path, alsoForeign) {
      if (isChosen(displayPath(path))) return undefined;
      // `.claude/skills/build` is a skill, whatever its name.
      return parentsOf(path).find(
        (folder) => (DISPOSABLE_FOLDERS.has(nameOf(folder)) || alsoForeign?.(folder)) && !policy.describe(folder, true),
      );
    },
  };
  return policy;
}

export function nameOf(path: RawPath): RawPath {
  return path.slice(path.lastIndexOf('/') + 1);
}
