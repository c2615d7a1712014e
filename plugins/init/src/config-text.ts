import type { Survey } from './survey.ts';

export interface Draft {
  schema: string;
  /** The agent CLIs on PATH. */
  agents: string[];
  pullRequests: boolean;
  project: Survey;
  repos: (Survey & { name: string; path: string })[];
}

export function configText({ schema, agents, pullRequests, project, repos }: Draft): string {
  const keysOf = ({ integration_branch: branch, url, validate }: Survey): string[] => [
    branch ? `integration_branch: ${scalar(branch)}` : '# integration_branch: main',
    ...(pullRequests && !url ? ['integration: merge # it has no remote to open a pull request on'] : []),
    validate.length > 0 ? `validate: [${validate.map(scalar).join(', ')}]` : '# validate: [make test]',
  ];
  const entries = repos.map(({ name, path, url }, at) => {
    const place = [`name: ${scalar(name)}`, `path: ${scalar(path)}`, ...(url ? [`url: ${scalar(url)}`] : [])];
    return `  - ${[...place, ...keysOf(repos[at]!)].join('\n    ')}`;
  });
  const others = agents.length > 1 ? ` Also on PATH: ${agents.slice(1).join(', ')}.` : '';
  return `# yaml-language-server: $schema=${schema}

# The coding agent.${others}
${agents[0] ? `provider: ${scalar(agents[0])}` : '# provider: <name> # repoyoke doctor lists them'}

# How many agent runs a command may spend: a failed validation goes back to the agent.
attempts: 3

# For every repo, this one included. A repo's own key wins.
defaults:
  integration: ${pullRequests ? 'branch' : 'merge'} # merge, squash, or branch to keep it for a pull request
  # branch: 'feat/{task}-{slug}'
  # commit_message: 'feat: {subject}'

# This repo: the branch that tasks start from and land on, and the commands that must pass first.
${keysOf(project).join('\n')}

# The other repos that a task may change, in the order in which they land.
${entries.length > 0 ? `repos:\n${entries.join('\n')}` : '# repos:\n#   - name: api\n#     path: ../api'}
`;
}

/** Quoted unless YAML is sure to read it as this text. */
function scalar(text: string): string {
  return /^(?!(true|false|null)$)(\.\.?\/|[a-z])([ :]?[\w./@-])*$/.test(text) ? text : JSON.stringify(text);
}
