import { mkdirSync } from 'node:fs';
import { userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import type { Command, ConfineRequest } from '@repoyoke/core';
import { realPath } from '@repoyoke/core/helpers';
import type { Context, Grants } from '../grants.ts';
import { agentSettingsIn } from './agent-settings.ts';
import { namedFiles } from './named.ts';
import { pathsNamedIn } from './package-settings.ts';
import { showSystem } from './system.ts';
import { Toolchains } from './toolchains.ts';
import { liesIn, statOf, View } from './view.ts';

/** From a worktree, these task runners write their caches in the main checkout. */
const SHARED_WITH_CHECKOUT = { 'turbo.json': '.turbo', 'turbo.jsonc': '.turbo', 'nx.json': '.nx' };

const LOOKS_LIKE_FILE =
  /^\/(dev|run|var\/run)\/|[^/]\.(jsonc?|jsonl|toml|ya?ml|ini|lock|log|txt|db|sqlite3?|sock(et)?)$/;

/** The machine's own files that a command may read or write. */
export function grantedFiles(command: Command, request: ConfineRequest, grants: Grants, context: Context): View {
  const { site, task } = request;
  const { env, closed, home } = grants;
  const view = new View();
  const base = view.reach(context.config.worktree_base)!;
  const temp = ['/tmp', '/var/tmp'].map(realPath);
  const account = realPath(homeOfAccount() || home);
  const toolchains = new Toolchains(view, env, [home, account, ...temp, env.TMPDIR || '/tmp', ...closed]);
  for (const folder of [base, ...grants.writable, ...grants.stateFolders]) view.distrust(folder);

  showSystem(view);
  for (const path of [...temp, env.HOME || home]) view.set(path, { kind: 'private' });
  // Java takes the home from the account, whatever HOME says.
  if (!view.shows(account) && account !== '/') view.set(account, { kind: 'private' });
  for (const path of closed) view.set(path, { kind: 'hidden' });

  toolchains.showAll();
  // Below the base, only what plugins have laid out for the command: never another site's files.
  const named = namedFiles(command, env, view).filter(
    (path) => !liesIn(view.resolve(path)!, [base]) || liesIn(path, [task.stateFolder, dirname(context.dataFolder)]),
  );
  for (const path of [process.execPath, command.command, ...named])
    if (path.startsWith('/')) toolchains.showProgram(path);
  for (const path of pathsNamedIn(grants.settings)) view.show(path);

  for (const path of grants.readable) view.show(path);
  for (const path of [...grants.writable, ...grants.stateFolders]) grantWriting(view, path);
  for (const path of agentSettingsIn(grants.stateFolders)) protect(view, path);

  // A grant may hold the user's checkouts. It opens them to be read, and never their git folders or other tasks.
  const wide = [...grants.readable, ...grants.writable].flatMap((path) => view.resolve(path) ?? []);
  const gitFolders = task.repos.map(({ commonDir }) => commonDir);
  for (const path of closed) {
    const isOpened = liesIn(path, wide) && path !== base && !gitFolders.includes(path);
    view.entries.set(path, { kind: isOpened ? 'read' : 'hidden' });
  }
  for (const { path, source } of site.isRoom ? [] : task.repos)
    for (const [marker, cache] of Object.entries(SHARED_WITH_CHECKOUT))
      if (statOf(join(path, marker)) && (!view.shows(source) || statOf(join(source, cache))))
        view.set(join(source, cache), { kind: 'private' });
  view.entries.set(site.folder, { kind: 'read' });
  for (const { path } of site.checkouts) {
    view.entries.set(path, { kind: 'write' });
    if (!site.isRoom) protect(view, join(path, '.git'));
  }
  return view;
}

/** Undefined for a user id with no account, as in some containers. */
function homeOfAccount(): string | undefined {
  try {
    return userInfo().homedir;
  } catch {
    return undefined;
  }
}

/** A missing path is made as a folder, unless it looks like a file. */
function grantWriting(view: View, path: string): void {
  const real = view.reach(path);
  if (!real) return;
  const stats = statOf(real);
  if (!stats && LOOKS_LIKE_FILE.test(real)) return;
  if (!stats) mkdirSync(real, { recursive: true, mode: 0o700 });
  const isDevice = liesIn(real, ['/dev']) || stats?.isCharacterDevice() || stats?.isBlockDevice();
  view.entries.set(real, { kind: isDevice ? 'device' : 'write' });
}

function protect(view: View, path: string): void {
  const real = view.resolve(path);
  if (real && statOf(real)) view.entries.set(real, { kind: 'read' });
}
