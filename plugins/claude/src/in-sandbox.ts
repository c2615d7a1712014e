import { join } from 'node:path';
import type { Launch } from '@repoyoke/core';
import { homeFolder, present, privateHome, withNeeds, writeBlindShell } from '@repoyoke/provider-kit';
import type { CliRun } from '@repoyoke/provider-kit';
import { relayKeyHelper } from './key-helper.ts';
import { claudeFolder, helperScripts } from './settings.ts';
import type { Settings, UserSettings } from './settings.ts';

const SHARED = ['agents', 'commands', 'hooks', 'output-styles', 'plugins', 'rules', 'scripts', 'skills'];

/** Claude lays these out for its shell. */
const SHELL_FOLDERS = ['shell-snapshots', 'session-env'];

/** Claude's own sandbox would cut each command off from the task's ports, so here it is off and ours alone holds. */
export async function inSandbox(
  given: Launch,
  run: CliRun,
  { trusted, keyHelper }: UserSettings,
  ofCloud: string[],
): Promise<{ launch: Launch; settings: Settings }> {
  const keyFolder = join(run.scratch, 'helper');
  const relayed = keyHelper ? await relayKeyHelper(given, run, keyHelper, keyFolder) : undefined;
  const secrets = [...ofCloud, ...present(keyFolder)];
  const home = privateHome(relayed?.launch ?? given, run, {
    real: claudeFolder(run),
    shared: SHARED,
    sessions: 'projects',
    login: '.credentials.json',
    moreSettings: run.env.CLAUDE_CONFIG_DIR ? [] : [homeFolder(run.env, '.claude.json')],
  });
  const paths = [home.folder, ...secrets];
  const except = [...home.links, ...SHELL_FOLDERS.map((name) => join(home.folder, name))];
  const { launch, shell } = await writeBlindShell(home.launch, run, { paths, except });
  // The prefix goes before each command, hook and MCP server. As a setting it wins over a repository's.
  const env = { CLAUDE_CONFIG_DIR: home.folder, CLAUDE_CODE_SHELL_PREFIX: shell, CLAUDE_CODE_SHELL: '/bin/bash' };
  const closed = ['/proc/**', ...home.copies, ...secrets.flatMap((path) => [path, `${path}/**`])];
  return {
    launch: withNeeds(
      { ...launch, env: { ...launch.env, ...env } },
      { readable: present(...helperScripts(trusted, run)) },
    ),
    settings: {
      ...relayed?.settings,
      env,
      permissions: { allow: ['Bash'], deny: closed.map((path) => `Read(/${path})`) },
      // An organisation's settings may switch it on all the same.
      sandbox: { enabled: false, enableWeakerNestedSandbox: true },
      // Memories would be instructions for a later run.
      autoMemoryEnabled: false,
    },
  };
}
