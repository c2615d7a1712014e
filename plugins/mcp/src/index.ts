import { definePlugin } from '@repoyoke/core';

export default definePlugin({
  name: 'mcp',
  apiVersion: 1,
  apply(hooks) {
    hooks.defineCommands.tap('mcp', (commands) => [
      ...commands,
      {
        name: 'mcp',
        summary: 'Serve MCP on stdio, so that another agent can hand tasks over',
        options: [{ flags: '--land', description: 'let its tasks land; by default they stop after the commit' }],
        example: 'repoyoke mcp --land',
        run: async (input) => (await import('./server.ts')).serve(input),
      },
    ]);
  },
});
