import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { readIfPresent } from '../support/files.ts';

interface Draft {
  schema: string;
  /** The agent CLIs on PATH. */
  agents: string[];
  validate: string[];
  repos: { name: string; path: string; validate: string[] }[];
}

const NODE_RUNNERS = { 'pnpm-lock.yaml': 'pnpm', 'yarn.lock': 'yarn', 'bun.lock': 'bun run', 'bun.lockb': 'bun run' };

/** A file, what it must hold, and the command that this suggests. The first that fits counts. */
const TEST_COMMANDS: [file: string, holds: RegExp, command: string][] = [
  ['Cargo.toml', /./, 'cargo test'],
  ['go.mod', /./, 'go test ./...'],
  ['uv.lock', /^name = "pytest"/m, 'uv run pytest'],
  ['Makefile', /^test:/m, 'make test'],
];

/** Valid, distinct names from folder names. */
export function repoNames(paths: string[]): string[] {
  const taken = new Set(['project', 'names']);
  return paths.map((path) => {
    const words = basename(path, '.git')
      .normalize('NFKD')
      .replaceAll(/\p{M}/gu, '')
      .toLowerCase()
      .match(/[a-z0-9]+/g);
    const stem = words?.join('-').slice(0, 90) ?? 'repo';
    let name = stem;
    for (let suffix = 2; taken.has(name); suffix++) name = `${stem}-${suffix}`;
    taken.add(name);
    return name;
  });
}

export function likelyValidations(folder: string): string[] {
  const read = (file: string): string => readIfPresent(join(folder, file)) ?? '';
  // `npm init` writes a test script that only fails.
  if (/"scripts"\s*:\s*\{[^]*?"test"\s*:\s*"(?!echo \\"Error)/.test(read('package.json'))) {
    return [
      `${Object.entries(NODE_RUNNERS).find(([lockfile]) => existsSync(join(folder, lockfile)))?.[1] ?? 'npm'} test`,
    ];
  }
  return TEST_COMMANDS.filter(([file, holds]) => holds.test(read(file)))
    .slice(0, 1)
    .map(([, , command]) => command);
}

export function configText({ schema, agents, validate, repos }: Draft): string {
  const others = agents.length > 1 ? ` Also on PATH: ${agents.slice(1).join(', ')}.` : '';
  const repoLines = repos.flatMap((repo) => [
    `  - name: ${scalar(repo.name)}`,
    `    path: ${scalar(repo.path)}`,
    ...(repo.validate.length > 0 ? [`    ${validateLine(repo.validate)}`] : []),
  ]);
  return `# yaml-language-server: $schema=${schema}

# The coding agent.${others}
${agents[0] ? `provider: ${scalar(agents[0])}` : '# provider: <name>    # repoyoke doctor lists them'}

# Commands that must pass in this repo before a task lands.
${validate.length > 0 ? validateLine(validate) : `# ${validateLine(['npm test'])}`}

# The other repos that a task may change, in the order in which they land. Each, like this one, also takes:
#   integration_branch: develop    # default: its current branch
#   integration: squash            # merge (default), squash, or branch to keep it for a pull request
#   setup: { install: true, build: false }
${repos.length > 0 ? `repos:\n${repoLines.join('\n')}` : '# repos:\n#   - name: api\n#     path: ../api'}
`;
}

function validateLine(commands: string[]): string {
  return `validate: [${commands.join(', ')}]`;
}

/** Quoted unless YAML is sure to read it as this text. */
function scalar(text: string): string {
  return /^(?!(true|false|null)$)(\.\.\/|[a-z])[\w./-]*$/.test(text) ? text : JSON.stringify(text);
}
