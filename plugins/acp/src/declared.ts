import { dirname, join } from 'node:path';
import { parseEnv } from 'node:util';
import type { Environment } from '@repoyoke/core';
import { readIfPresent } from '@repoyoke/core/helpers';
import { CLOUDS, homeFolder, hostsOf, joinNeeds } from '@repoyoke/provider-kit';
import type { HomeLayout, Needs } from '@repoyoke/provider-kit';
import type { Declared } from './index.ts';

/** What the protocol does not tell of an agent. Both of these take the same flags. */
export interface Profile {
  home(env: Environment): HomeLayout;
  /** The variables that lead it to another home, and keep it from starting a container. */
  env(home: string): Environment;
  /** `settings` is the text of the user's settings file. */
  needs(env: Environment, settings: string): Needs;
}

const SHARED = ['agents', 'commands', 'extensions', 'hooks', 'policies', 'skills'];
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
    // In a folder that it does not trust, it ignores the other repos and GEMINI.md.
    env: (home) => ({ GEMINI_CLI_HOME: dirname(home), GEMINI_SANDBOX: 'false', GEMINI_CLI_TRUST_WORKSPACE: 'true' }),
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
    needs: (env, settings) => ({
      hosts: [...QWEN_HOSTS, ...hostsOf(env.OPENAI_BASE_URL, ...valuesOf('baseUrl', settings))],
      login: ['OPENAI_API_KEY', 'DASHSCOPE_API_KEY', ...valuesOf('envKey', settings)],
    }),
  },
};

/** Both read further variables from a file in their folder. */
export function needsOf(profile: Profile, env: Environment): Needs {
  const read = (name: string): string => readIfPresent(join(profile.home(env).real, name)) ?? '';
  return profile.needs({ ...parseEnv(read('.env')), ...env }, read('settings.json'));
}
