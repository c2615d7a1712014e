import { ALLOW_VALIDATE, defineCliProvider } from '@repoyoke/provider-kit';

export default defineCliProvider({
  name: 'claude',
  command: 'claude',
  install: 'npm install --global --allow-scripts=@anthropic-ai/claude-code @anthropic-ai/claude-code',
  login: 'Log in with `claude auth login`, or set ANTHROPIC_API_KEY.',
  verified: '2.1.358',
  options: ALLOW_VALIDATE,
  load: () => import('./driver.ts'),
});
