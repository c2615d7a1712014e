import { defineCliProvider } from '@repoyoke/provider-kit';

export default defineCliProvider({
  name: 'codex',
  command: 'codex',
  install: 'npm install --global @openai/codex',
  login: 'Log in with `codex login`.',
  verified: '0.177.4',
  options: {
    network: {
      type: 'boolean',
      description:
        "With the sandbox plugin off, lets commands use the network. Without it, codex's sandbox also fails Node's `execSync`.",
    },
  },
  load: () => import('./driver.ts'),
});
