const KEY = 'LOGIN-key';
const OAUTH = JSON.stringify({ access_token: 'LOGIN-file', refresh_token: 'LOGIN-file' });

const QWEN_AND_GEMINI = {
  read: (file_path) => ({ name: 'read_file', input: { file_path } }),
  edit: (file_path) => ({ name: 'write_file', input: { file_path, content: 'written\n' } }),
  shell: (command) => ({ name: 'run_shell_command', input: { command, is_background: false } }),
};

// For each real CLI: how a user points it at another model server, and how its model spells a read, an edit and a command.
// `unsandboxed` is how the model asks for one command to run outside the CLI's sandbox. `logins` are files that
// hold one, and `settings` are files that would steer a later session.
export const CLIS = {
  claude: {
    package: '@anthropic-ai/claude-code',
    home: (url, settings) => (settings ? { '.claude/settings.json': JSON.stringify(settings) } : {}),
    logins: { '.claude/.credentials.json': OAUTH, '.claude.json': '{ "other": "LOGIN-file" }' },
    settings: ['.claude/settings.json', '.claude/CLAUDE.md'],
    model: 'claude-sonnet-4-5',
    env: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      CLAUDE_CODE_MAX_RETRIES: '0',
    }),
    read: (file_path) => ({ name: 'Read', input: { file_path } }),
    edit: (path) => ({ name: 'Write', input: { file_path: path, content: 'written\n' } }),
    shell: (command, more) => ({ name: 'Bash', input: { command, ...more } }),
    unsandboxed: { dangerouslyDisableSandbox: true },
  },
  codex: {
    package: '@openai/codex',
    logins: { '.codex/auth.json': '{ "OPENAI_API_KEY": "LOGIN-file" }' },
    settings: ['.codex/hooks.json', '.codex/AGENTS.md'],
    model: 'gpt-5.5',
    env: () => ({ SCRIPTED_KEY: KEY }),
    home: (url, settings = '') => ({
      '.codex/config.toml': `model_provider = "scripted"
${settings}
[model_providers.scripted]
name = "scripted"
base_url = "${url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
stream_max_retries = 0
`,
    }),
    edit: (path) => ({
      name: 'apply_patch',
      input: `*** Begin Patch\n*** Add File: ${path}\n+written\n*** End Patch\n`,
    }),
    shell: (cmd, more) => ({ name: 'exec_command', input: { cmd, login: false, yield_time_ms: 30_000, ...more } }),
    unsandboxed: { sandbox_permissions: 'require_escalated', justification: 'A step' },
  },
  copilot: {
    package: '@github/copilot',
    logins: { '.copilot/config.json': '{ "copilotTokens": { "https://github.com:me": "LOGIN-file" } }' },
    settings: ['.copilot/settings.json', '.copilot/mcp-config.json'],
    model: 'scripted',
    env: (url) => ({
      COPILOT_OFFLINE: 'true',
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: KEY,
    }),
    read: (path) => ({ name: 'view', input: { path } }),
    edit: (path) => ({ name: 'create', input: { path, file_text: 'written\n' } }),
    shell: (command) => ({ name: 'bash', input: { command, description: 'A step' } }),
  },
  opencode: {
    package: 'opencode-ai',
    logins: { '.local/share/opencode/auth.json': '{ "other": { "type": "api", "key": "LOGIN-file" } }' },
    settings: ['.config/opencode/plugin.js', '.cache/opencode/plugin.js'],
    model: 'scripted/model',
    env: (url, settings = {}) => ({
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      npm_config_offline: 'true',
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        provider: {
          scripted: {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${url}/v1`, apiKey: KEY },
            models: { model: {} },
          },
        },
        ...settings,
      }),
    }),
    read: (filePath) => ({ name: 'read', input: { filePath } }),
    edit: (filePath) => ({ name: 'write', input: { filePath, content: 'written\n' } }),
    shell: (command) => ({ name: 'bash', input: { command, description: 'A step' } }),
  },
  gemini: {
    package: '@google/gemini-cli',
    acp: true,
    logins: { '.gemini/oauth_creds.json': OAUTH },
    settings: ['.gemini/trustedFolders.json', '.gemini/GEMINI.md'],
    model: 'gemini-2.5-pro',
    env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: KEY }),
    home: () => ({ '.gemini/settings.json': '{ "general": { "maxAttempts": 1 } }' }),
    ...QWEN_AND_GEMINI,
  },
  qwen: {
    package: '@qwen-code/qwen-code',
    acp: true,
    logins: { '.qwen/oauth_creds.json': OAUTH },
    settings: ['.qwen/settings.json', '.qwen/QWEN.md'],
    model: 'scripted',
    env: (url) => ({ OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: KEY, OPENAI_MODEL: 'scripted' }),
    ...QWEN_AND_GEMINI,
  },
};
