import { ALLOW_VALIDATE, defineCliProvider } from '@repoyoke/provider-kit';

export default defineCliProvider({
  name: 'copilot',
  command: 'copilot',
  install: 'npm install --global @github/copilot',
  login: 'Log in with `copilot login`, or set COPILOT_GITHUB_TOKEN.',
  verified: '1.0.102',
  options: ALLOW_VALIDATE,
  load: () => import('./driver.ts'),
});
