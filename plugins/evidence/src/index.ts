import { definePlugin } from '@repoyoke/core';
import type { CommandDefinition } from '@repoyoke/core';

const command: CommandDefinition = {
  name: 'evidence',
  arguments: ['[task]'],
  summary: 'Show what a task did, verify it against git, or write a page for review',
  options: [
    { flags: '--verify', description: 'recompute the changes from git, and fail if the record differs' },
    { flags: '--html', description: 'write a page with side-by-side diffs, and print its path' },
    { flags: '-o, --output <file>', description: 'where to write that page; implies --html' },
  ],
  example: 'repoyoke evidence T-1 --verify',
  run: async (input) => (await import('./command.ts')).showEvidence(input),
};

export default definePlugin({
  name: 'evidence',
  apiVersion: 1,
  apply(hooks) {
    hooks.recordEvidence.tapPromise('evidence', async (request) => {
      const { recordEvidence } = await import('./record/write.ts');
      await recordEvidence(request);
    });
    hooks.defineCommands.tap('evidence', (commands) => [...commands, command]);
  },
});
