import { ALLOW_VALIDATE, defineCliProvider } from '@repoyoke/provider-kit';

export default defineCliProvider({
  name: 'opencode',
  command: 'opencode',
  install: 'npm install --global --allow-scripts=opencode-ai opencode-ai',
  login: 'Log in with `opencode auth login`.',
  verified: '1.19.5',
  options: ALLOW_VALIDATE,
  load: () => import('./driver.ts'),
});
