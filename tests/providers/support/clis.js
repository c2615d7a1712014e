// For each real CLI: how a user points it at another model server, and how its model spells an edit and a command.
// `unsandboxed` is how the model asks for one command to run outside the CLI's sandbox.
export const CLIS = {
  claude: {
    package: '@anthropic-ai/claude-code',
    home: (url, settings) => (settings ? { '.claude/settings.json': JSON.stringify(settings) } : {}),
    model: 'claude-sonnet-4-5',
    env: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: 'scripted-key',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      CLAUDE_CODE_MAX_RETRIES: '0',
    }),
    edit: (path) => ({ name: 'Write', input: { file_path: path, content: 'written\n' } }),
    shell: (command, more) => ({ name: 'Bash', input: { command, ...more } }),
    unsandboxed: { dangerouslyDisableSandbox: true },
  },
  codex: {
    package: '@openai/codex',
    model: 'gpt-5.5',
    env: () => ({ SCRIPTED_KEY: 'scripted-key' }),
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
    shell: (cmd, more) => ({ name: 'exec_command', input: { cmd, login: false, ...more } }),
    unsandboxed: { sandbox_permissions: 'require_escalated', justification: 'A step' },
  },
  copilot: {
    package: '@github/copilot',
    model: 'scripted',
    env: (url) => ({
      COPILOT_OFFLINE: 'true',
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: 'scripted-key',
    }),
    edit: (path) => ({ name: 'create', input: { path, file_text: 'written\n' } }),
    shell: (command) => ({ name: 'bash', input: { command, description: 'A step' } }),
  },
  opencode: {
    package: 'opencode-ai',
    model: 'scripted/model',
    env: (url, settings = {}) => ({
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      npm_config_offline: 'true',
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        provider: {
          scripted: {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${url}/v1`, apiKey: 'scripted-key' },
            models: { model: {} },
          },
        },
        ...settings,
      }),
    }),
    edit: (filePath) => ({ name: 'write', input: { filePath, content: 'written\n' } }),
    shell: (command) => ({ name: 'bash', input: { command, description: 'A step' } }),
  },
};
