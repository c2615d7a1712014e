import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { RepoyokeError } from '@repoyoke/core';
import type { GitConfigEntry, TaskRepo } from '@repoyoke/core';
import { readIfPresent } from '@repoyoke/core/helpers';
import { cacheVariables } from '../files/caches.ts';
import { holdsLogin } from '../files/git-config.ts';
import { shownSettings } from '../files/settings.ts';
import { shelvesFor } from '../files/shelves.ts';
import { liesIn, statOf } from '../files/view.ts';
import { proxyVariables } from '../network/proxied.ts';
import type { Plan, Wrapped } from '../plan.ts';
import { openSharedNetwork } from './network.ts';
import { SANDBOX_EXEC, seatbeltProfile } from './profile.ts';

/** Seatbelt can only allow and deny. What a mount would put in place on Linux, variables lead to here. */
export async function wrapInSeatbelt(plan: Plan): Promise<Wrapped> {
  const { command, request, context, grants, view, folder, gitConfigs } = plan;
  for (const [at, repo] of request.site.isRoom ? [] : request.task.repos.entries())
    openGitFolder(plan, repo, gitConfigs[at]!);
  const [shelf] = shelvesFor(request, context);
  const caches = cacheVariables(shelf);
  const settings = shownSettings(request, grants, gitConfigs.at(-1)!, caches.pnpm_config_store_dir);
  const [HOME, TMPDIR] = [join(folder, 'home'), join(folder, 'tmp')];
  for (const path of [shelf, HOME, TMPDIR]) mkdirSync(path, { recursive: true });

  const inNewHome = (path: string): string => join(HOME, relative(grants.home, path));
  for (const { path, text } of settings.files) {
    if (text !== readIfPresent(path)) view.hide(path);
    if (!liesIn(path, [grants.home])) continue;
    mkdirSync(dirname(inNewHome(path)), { recursive: true });
    writeFileSync(inNewHome(path), text, { mode: 0o600 });
  }
  const linked: string[] = [];
  for (const path of [...view.entries.keys(), ...view.links.keys()].sort()) {
    const isGranted = liesIn(dirname(path), [grants.home]) && (view.shows(path) || view.links.has(path));
    if (!isGranted || liesIn(path, linked) || statOf(inNewHome(path))) continue;
    mkdirSync(dirname(inNewHome(path)), { recursive: true });
    symlinkSync(path, inNewHome(path));
    linked.push(path);
  }
  for (const path of [shelf, HOME, TMPDIR]) view.set(path, { kind: 'write' });

  const network = await openSharedNetwork(plan);
  const moved = { HOME, TMPDIR, XDG_CONFIG_HOME: undefined, GIT_CONFIG_NOSYSTEM: '1' };
  return {
    command: SANDBOX_EXEC,
    args: ['-p', seatbeltProfile(view.entries, network.closedPorts), '--', command.command, ...command.args],
    env: { ...caches, ...settings.env, ...proxyVariables(network.proxyPort, grants.env), ...moved },
    close: network.close,
  };
}

/** Git cannot do without its config, so one that holds a login is refused unless the user grants it. */
function openGitFolder({ view, request, grants }: Plan, repo: TaskRepo, config: GitConfigEntry[]): void {
  const file = join(repo.commonDir, 'config');
  if (holdsLogin(request.task, config) && !grants.readable.includes(file)) {
    throw new RepoyokeError('refused', `${file} holds a login, and on macOS the sandbox cannot hide it from git.`, {
      reason: 'no-sandbox',
      hints: [
        `Move it to a credential helper, or let tasks read it: plugins: { sandbox: { readable: [${JSON.stringify(file)}] } }`,
      ],
    });
  }
  for (const path of [repo.commonDir, repo.gitDir]) view.entries.set(path, { kind: 'read' });
  for (const name of ['worktrees', 'modules']) view.entries.set(join(repo.commonDir, name), { kind: 'hidden' });
  const scratch = [join(repo.gitDir, 'index'), join(repo.gitDir, 'index.lock'), join(repo.commonDir, 'lfs/tmp')];
  for (const path of [...scratch, ...(request.baseCode ? [join(repo.gitDir, 'modules')] : [])])
    view.entries.set(path, { kind: 'write' });
}
