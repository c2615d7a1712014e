import { defineCliProvider } from '@repoyoke/provider-kit';

export default defineCliProvider({
  name: 'antigravity',
  command: 'agy',
  install: 'Install the Antigravity CLI: https://antigravity.google/docs/cli',
  login: 'Start `agy` once by hand and log in.',
  verified: null,
  load: () => import('./driver.ts'),
});
