import { existsSync } from 'node:fs';
import { displayPath } from '@repoyoke/core';
import type { PluginContext, RawPath, RepoRequest, TaskRepo } from '@repoyoke/core';
import { diskPath, DISPOSABLE_FOLDERS, parentsOf } from '@repoyoke/core/helpers';
import { covering, leadingTo, literal, matching } from './globs.ts';
import { globsFor, optionsFor } from './options.ts';
import type { Options } from './options.ts';
import { ownFiles } from './own-files.ts';
import { folderOf, LOCKFILES, MANIFESTS } from './packages/families.ts';
import { MANIFEST, PROTECTED, PROTECTED_IF_TRACKED } from './rules.ts';
import { runByValidations } from './validations.ts';

const IF_TRACKED = Object.entries({
  [MANIFEST]: MANIFESTS,
  'a lockfile': LOCKFILES,
  ...PROTECTED_IF_TRACKED,
}).map(([what, globs]) => ({ what, matches: matching(globs) }));
const isPackageFile = matching([...MANIFESTS, ...LOCKFILES]);

/** What is protected in one repo, whatever the files hold. */
export interface Policy {
  allowsDependencies: boolean;
  /** What the validations run is not protected, since it may be the very code to mend. A change to it is noted. */
  validationScripts: ReadonlySet<string>;
  allows(path: RawPath): boolean;
  /** A manifest or a lockfile that is protected for no other reason, such as its folder. */
  isPackageFile(path: RawPath): boolean;
  /** The words for a path that is protected only where it would land. */
  describeTracked(path: RawPath): string | undefined;
  /** The words for a protected path. A link is protected on the way to such a path too. */
  describe(path: RawPath, isLink?: boolean): string | undefined;
  /** The outermost folder of a path whose files are a tool's business, such as `node_modules`. */
  foreignFolder(path: RawPath, alsoForeign?: (folder: RawPath) => boolean): RawPath | undefined;
}

export async function policyFor(request: RepoRequest, context: PluginContext<Options>): Promise<Policy> {
  const { name } = request.repo;
  const options = optionsFor(request.task, context.options);
  const { recipes, scripts } = runByValidations(request);
  const own = Object.entries(await ownFiles(request, context)).map(([path, what]) => [what, [literal(path)]] as const);
  const chosen = [...own, ['protected by your config', globsFor(name, options.protect)] as const];
  const groups = [...Object.entries(PROTECTED), ['run by a validation', recipes.map(asGlob)] as const, ...chosen];
  const matchers = groups.map(([what, globs]) => ({ what, matches: covering(globs) }));
  const isChosen = covering(chosen.flatMap(([, globs]) => globs));
  const isAllowed = covering(globsFor(name, options.allow));
  let leads: ReturnType<typeof leadingTo> | undefined;

  const policy: Policy = {
    allowsDependencies: options.dependencies === 'allow',
    validationScripts: new Set(scripts),
    allows: (path) => isAllowed(displayPath(path)),
    isPackageFile: (path) =>
      isPackageFile(displayPath(path)) &&
      matchers.every(({ what, matches }) => what === MANIFEST || !matches(displayPath(path))),
    describeTracked(path) {
      const what = IF_TRACKED.find(({ matches }) => matches(displayPath(path)))?.what;
      return what && !policy.allows(path) && !isOrdinaryModule(request.repo, path) ? what : undefined;
    },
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

/** A Makefile can include `*.mk`. */
function asGlob(path: string): string {
  return path.split('*').map(literal).join('*');
}

/** A Python package can have a module called `setup`, and a crate one called `build`. */
function isOrdinaryModule(repo: TaskRepo, path: RawPath): boolean {
  const isBeside = (top: string, name: string): boolean => existsSync(diskPath(top, folderOf(path) + name));
  if (nameOf(path) === 'setup.py') return path.includes('/') && isBeside(repo.source, '__init__.py');
  return nameOf(path) === 'build.rs' && path.includes('/') && !isBeside(repo.path, 'Cargo.toml');
}

export function nameOf(path: RawPath): RawPath {
  return path.slice(path.lastIndexOf('/') + 1);
}
