import { dirname, join } from 'node:path';
import { parseEnv } from 'node:util';
import type { Environment } from '@repoyoke/core';
import { listFolder, readIfPresent } from '@repoyoke/core/helpers';
import { CLOUDS, homeFolder, hostsOf, joinNeeds, readAgentFile } from '@repoyoke/provider-kit';
import type { HomeLayout, Needs } from '@repoyoke/provider-kit';
import type { Declared } from './index.ts';
import type { Plan } from './messages.ts';

/** What the protocol does not tell of an agent. Both take the same flags. `settings` is the user's settings file. */
export interface Profile {
  home(env: Environment): HomeLayout;
  /** The variables that lead it to another home, and keep it from starting a container. */
  env(home: string, env: Environment, settings: string): Environment;
  limitLog?(home: string): Plan['limitLog'];
  /** Both end a turn that was cut off like any other. */
  wasCutOff(home: string): boolean;
  needs(env: Environment, settings: string): Needs;
}

const SHARED = ['agents', 'commands', 'extensions', 'hooks', 'policies', 'skills'];
const TELEMETRY = 'telemetry.log';
const GEMINI_HOSTS = ['generativelanguage', 'cloudcode-pa', 'oauth2', 'www'].map((name) => `${name}.googleapis.com`);
const QWEN_HOSTS = ['*.qwen.ai', 'dashscope.aliyuncs.com', 'dashscope-intl.aliyuncs.com', 'api.openai.com'];

const valuesOf = (key: string, json: string): string[] =>
  Array.from(json.matchAll(new RegExp(`"${key}"\\s*:\\s*"([^"]+)"`, 'g')), ([, value]) => value!);

export const PROFILES: Record<Declared, Profile> = {
  gemini: {
    home: (env) => ({
      real: join(env.GEMINI_CLI_HOME || homeFolder(env), '.gemini'),
      shared: SHARED,
      sessions: 'tmp',
      login: 'oauth_creds.json',
    }),
    env: (home, env, settings) => ({
      GEMINI_CLI_HOME: dirname(home),
      GEMINI_SANDBOX: 'false',
      // In a folder that it does not trust, it ignores the other repos and GEMINI.md.
      GEMINI_CLI_TRUST_WORKSPACE: 'true',
      // Only its telemetry has the reason why a reply ended. Unless the user collects that, it goes to a throwaway file.
      ...(!env.GEMINI_TELEMETRY_ENABLED &&
        !/"telemetry"\s*:\s*\{[^}]*"enabled"\s*:\s*true/.test(settings) && {
          GEMINI_TELEMETRY_ENABLED: 'true',
          GEMINI_TELEMETRY_TARGET: 'local',
          GEMINI_TELEMETRY_LOG_PROMPTS: 'false',
          GEMINI_TELEMETRY_OUTFILE: join(home, TELEMETRY),
        }),
    }),
    wasCutOff(home) {
      const reasons = readAgentFile(join(home, TELEMETRY))?.match(/"finish_reasons": \[[^\]]*\]/g);
      return /length|content_filter/.test(reasons?.at(-1) ?? '');
    },
    needs: (env, settings) =>
      joinNeeds(
        {
          hosts: [
            ...GEMINI_HOSTS,
            ...hostsOf(env.GOOGLE_GEMINI_BASE_URL, env.GOOGLE_VERTEX_BASE_URL, env.CODE_ASSIST_ENDPOINT),
          ],
          login: ['GEMINI_API_KEY', 'GOOGLE_API_KEY', 'GOOGLE_CLOUD_ACCESS_TOKEN'],
        },
        env.GOOGLE_GENAI_USE_VERTEXAI || settings.includes('"vertex-ai"') ? CLOUDS.google(env) : {},
      ),
  },
  qwen: {
    home: (env) => ({
      real: env.QWEN_HOME || homeFolder(env, '.qwen'),
      shared: SHARED,
      sessions: 'projects',
      login: 'oauth_creds.json',
    }),
    env: (home) => ({ QWEN_HOME: home, QWEN_SANDBOX: 'false' }),
    // It would go on trying for an hour.
    limitLog: (home) => ({
      folder: join(home, 'debug'),
      signs: ['Attempt 3 failed with status 429', 'Rate limit retry scheduled'],
    }),
    wasCutOff: (home) =>
      listFolder(join(home, 'debug')).some((name) =>
        readAgentFile(join(home, 'debug', name))?.includes('Recovery attempt 3/3'),
      ),
    needs: (env, settings) => ({
      hosts: [...QWEN_HOSTS, ...hostsOf(env.OPENAI_BASE_URL, ...valuesOf('baseUrl', settings))],
      login: ['OPENAI_API_KEY', 'DASHSCOPE_API_KEY', ...valuesOf('envKey', settings)],
    }),
  },
};

/** Both read further variables from a file in their folder. */
export function readUserFiles(home: string, given: Environment): { env: Environment; settings: string } {
  const read = (name: string): string => readIfPresent(join(home, name)) ?? '';
  return { env: { ...parseEnv(read('.env')), ...given }, settings: read('settings.json') };
}
