import { copyFileSync, cpSync, existsSync, mkdirSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Launch } from '@repoyoke/core';
import { listFolder } from '@repoyoke/core/helpers';
import { present, withNeeds } from './access.ts';
import type { CliRun } from './contract.ts';
import { afterRun } from './ending.ts';
import { shareLogin } from './login-file.ts';

/** A CLI's folder in the user's home. Names start from there. */
export interface HomeLayout {
  real: string;
  /** The folders that the CLI only reads, such as skills and plugins. */
  shared: string[];
  /** The folder of its sessions. */
  sessions: string;
  /** The file that holds a login which it refreshes. */
  login?: string;
  /** Settings files that lie elsewhere. */
  moreSettings?: string[];
}

export interface PrivateHome {
  launch: Launch;
  folder: string;
  /** The copies in it, any of which may hold a login. */
  copies: string[];
  /** The links in it, which lead to no login. */
  links: string[];
}

const SETTINGS_FILE = /\.(json|toml)$|^(\.env|installation_id)$/;
const INSTRUCTION_OR_SCRIPT = /\.(md|sh|py|[cm]?[jt]s)$/;

/** Where the task keeps a provider's sessions. */
function sessionsFolder({ task, provider }: Pick<CliRun, 'task' | 'provider'>): string {
  return join(task.stateFolder, 'sessions', encodeURIComponent(provider));
}

/**
 * A CLI's folder mixes what it must write with the settings, hooks and plugins of the user's next session, and with the
 * transcripts of all other work. So a run gets a throwaway folder of the same name: copies of the settings, links to
 * what it only reads, and the sessions of this task. Nothing comes back from it but a refreshed login.
 */
export function privateHome(launch: Launch, run: CliRun, layout: HomeLayout): PrivateHome {
  const { real, login } = layout;
  const folder = join(run.scratch, 'home', basename(real));
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const filesLike = (pattern: RegExp): string[] =>
    listFolder(real).filter(
      (name) => pattern.test(name) && statSync(join(real, name), { throwIfNoEntry: false })?.isFile(),
    );

  const settings = [
    ...filesLike(SETTINGS_FILE).map((name) => join(real, name)),
    ...present(...(layout.moreSettings ?? [])),
  ];
  const copies = settings.map((file) => join(folder, basename(file)));
  settings.forEach((file, at) => copyFileSync(file, copies[at]!));

  const shared = [...layout.shared, ...filesLike(INSTRUCTION_OR_SCRIPT)].filter((name) => existsSync(join(real, name)));
  for (const name of shared) symlinkSync(join(real, name), join(folder, name));
  const sessions = keepSessions(run, join(real, layout.sessions));
  symlinkSync(sessions, join(folder, layout.sessions));

  const stopSharing = login ? shareLogin(join(real, login), join(folder, login), run.task.warn) : undefined;
  const granted = withNeeds(launch, {
    stateFolders: [folder, sessions],
    readable: shared.map((name) => join(real, name)),
  });
  return {
    launch: stopSharing ? afterRun(granted, stopSharing) : granted,
    folder,
    copies,
    links: [...shared, layout.sessions].map((name) => join(folder, name)),
  };
}

/** A session that began without the sandbox lies among the user's own, and is fetched from there. */
function keepSessions(run: CliRun, usersSessions: string): string {
  const { sessionId } = run;
  const sessions = sessionsFolder(run);
  if (!mkdirSync(sessions, { recursive: true, mode: 0o700 }) || !sessionId || !existsSync(usersSessions))
    return sessions;
  for (const path of readdirSync(usersSessions, { recursive: true, encoding: 'utf8' })) {
    const isOfSession = basename(path).includes(sessionId) && !dirname(path).includes(sessionId);
    if (isOfSession) cpSync(join(usersSessions, path), join(sessions, path), { recursive: true });
  }
  return sessions;
}
