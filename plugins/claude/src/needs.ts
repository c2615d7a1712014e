import type { Environment } from '@repoyoke/core';
import { CLOUDS, hostsOf, joinNeeds } from '@repoyoke/provider-kit';
import type { Needs } from '@repoyoke/provider-kit';

const HOSTS = ['api.anthropic.com', 'platform.claude.com', 'claude.ai'];
const LOGIN = [
  ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'ANTHROPIC_CUSTOM_HEADERS', 'CLAUDE_CODE_OAUTH_TOKEN'],
  ['ANTHROPIC_FOUNDRY_API_KEY', 'CLAUDE_CODE_CLIENT_KEY', 'CLAUDE_CODE_CLIENT_KEY_PASSPHRASE'],
].flat();
const CLOUD_SWITCHES = { BEDROCK: CLOUDS.aws, VERTEX: CLOUDS.google, FOUNDRY: CLOUDS.azure };

/** `env` includes the variables that the user's settings set. */
export function needsOf(env: Environment): Needs {
  const addresses = Object.keys(env).filter((name) => /^ANTHROPIC_(\w+_)?BASE_URL$/.test(name));
  const clouds = Object.entries(CLOUD_SWITCHES).filter(([name]) =>
    /^(1|true|yes|on)$/i.test(env[`CLAUDE_CODE_USE_${name}`] ?? ''),
  );
  return joinNeeds(
    { hosts: [...HOSTS, ...hostsOf(...addresses.map((name) => env[name]))], login: LOGIN },
    ...clouds.map(([, cloud]) => cloud(env)),
  );
}
