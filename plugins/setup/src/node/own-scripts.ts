import { join } from 'node:path';
import { readIfPresent } from '@repoyoke/core/helpers';
import { readInside } from '@repoyoke/ecosystems';
import type { Argv, Installer } from '@repoyoke/ecosystems';
import { existsInside } from '../files.ts';
import type { Job } from '../job.ts';
import { ownPackages, type OwnPackage } from './manifest.ts';

// The scripts of a repo's own packages may read any of its files. They run apart from the install, which can then be kept.

export interface OwnScript {
  command: Argv;
  /** `hooks` only installs git hooks. `patches` only applies patches, which are among the install's inputs. */
  kind: 'hooks' | 'patches' | 'other';
  installsHooks: boolean;
}

export const HOOK_INSTALLER = /husky|lefthook|simple-git-hooks|pre.commit install|core\.hookspath|\.git\/hooks/i;
const ONLY_HOOKS =
  /^(is-ci \|\| )?((npx|pnpm exec|uv run) )?(husky( install)?|(lefthook|pre-commit) install|simple-git-hooks)( \|\| (true|exit 0))?$/;
const ONLY_PATCHES = /^(npx )?patch-package$/;

/** What the package manager would have run at the end of its install, in that order. */
export async function ownScripts(job: Job, installer: Installer): Promise<OwnScript[]> {
  if (!installer.node || scriptsAreOff(job)) return [];
  return (await ownPackages(job.checkout)).flatMap((own) => scriptsOf(job, installer, own));
}

function scriptsOf(job: Job, { program, node }: Installer, { folder, manifest }: OwnPackage): OwnScript[] {
  const { scripts = {} } = manifest;
  const present = node!.scripts[folder === '.' ? 'root' : 'workspace'].filter((name) => scripts[name]);
  const runnerOf = (name: string): string => {
    const main = name.replace(/^(pre|post)(?=install$|prepare$)/, '');
    return !node!.runsScriptsAlone && present.includes(main) ? main : name;
  };
  const place = folder === '.' ? [] : [`${node!.folderFlag}=${folder}`];
  const found = [...new Set(present.map(runnerOf))].map((runner): OwnScript => {
    const text = present.flatMap((name) => (runnerOf(name) === runner ? scripts[name] : [])).join(' && ');
    const kind = ONLY_HOOKS.test(text) ? 'hooks' : ONLY_PATCHES.test(text) ? 'patches' : 'other';
    return { command: [program, ...place, 'run', runner], kind, installsHooks: HOOK_INSTALLER.test(text) };
  });
  if (scripts.install || scripts.preinstall || !existsInside(job.root, join(folder, 'binding.gyp'))) return found;
  const command: Argv = ['npm', 'exec', '--call', 'node-gyp rebuild --directory "$ADDON"'];
  return [{ command: ['env', `ADDON=${folder}`, ...command], kind: 'other', installsHooks: false }, ...found];
}

/** A package manager's `run` pays no heed to this setting. */
export function scriptsAreOff({ root, task: { env } }: Job): boolean {
  const variable = Object.entries(env).find(([name]) => /^p?npm_config_ignore.scripts$/i.test(name))?.[1];
  const files = [
    ...['.npmrc', 'pnpm-workspace.yaml', '.yarnrc', 'bunfig.toml'].map((name) => readInside(root, name)),
    ...['.npmrc', '.yarnrc'].map((name) => readIfPresent(join(env.HOME ?? '/', name))),
  ];
  const setting = /^\s*(?:--install\.)?ignore-?scripts\s*[=: ]\s*"?(true|false)/im.exec(files.join('\n'))?.[1];
  return (variable ?? setting) === 'true';
}
