import { once } from 'node:events';
import { fromJsonSchema, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { isRepoyokeError, messageOf, type CommandInput, type CommandOutput, type Project } from '@repoyoke/core';
import { repoyoke } from './cli.ts';
import { toolsFor, type Request, type Tool } from './tools.ts';

type Schema = { properties: Record<string, Schema> };

/** Serves until the client closes stdin. */
export async function serve({ project, options }: CommandInput): Promise<CommandOutput> {
  const tools = Object.entries(toolsFor({ land: options.land === true }));
  const schemas = new Map(tools.map(([name, tool]) => [name, fromJsonSchema<Request>(schemaOf(project, tool))]));
  const version = (await repoyoke('--version', {})).trim();

  const connection = serveStdio(() => {
    const server = new McpServer({ name: 'repoyoke', version });
    for (const [name, { description, readOnly = false, run }] of tools) {
      const annotations = { readOnlyHint: readOnly, destructiveHint: false };
      server.registerTool(name, { description, annotations, inputSchema: schemas.get(name)! }, (request, { mcpReq }) =>
        run(request, mcpReq.signal).then(
          (answer) => asText(typeof answer === 'string' ? answer : JSON.stringify(answer)),
          (error) => ({
            ...asText([messageOf(error), ...(isRepoyokeError(error) ? error.hints : [])].join('\n')),
            isError: true,
          }),
        ),
      );
    }
    return server;
  });
  await once(process.stdin, 'end');
  await connection.close();
  return { data: {}, text: '' };
}

/** The fields that the tool lets through, as the table of operations types them. */
function schemaOf(project: Project, { operation, required, optional = [] }: Tool): object {
  const { schema } = project.operations().find(({ name }) => name === operation)!;
  const { id, options } = (schema as Schema).properties;
  const typed: Record<string, object | undefined> = { task: id, ...options!.properties };
  const providers = project.plugins().filter(({ provider }) => provider);
  const repos = project.config.repos.map(({ name }) => name);
  const meanings: Record<keyof Request, string> = {
    task: "The task's id, such as fix-login.",
    prompt: 'What the agent should do. It sees nothing of this conversation.',
    repos: `Only these products, of: ${repos.join(', ') || 'none'}. By default all.`,
    targets: 'Files that the task must change, as <repo>:<path>.',
    provider: `The agent, of: ${providers.map(({ name }) => name).join(', ')}. By default the project's.`,
  };
  const fields = [...required, ...optional].map((name) => [
    name,
    { ...typed[name], title: undefined, description: meanings[name] },
  ]);
  return { type: 'object', additionalProperties: false, properties: Object.fromEntries(fields), required };
}

function asText(text: string): { content: { type: 'text'; text: string }[] } {
  return { content: [{ type: 'text', text }] };
}
