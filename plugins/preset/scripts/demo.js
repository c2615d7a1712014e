// `npm start`: a real task over three sample repos in a temporary folder. Arguments go on to `repoyoke run`.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { createWorkspace } from '../dist/testing.js';
import { ROOT } from './paths.js';

const PROMPT = 'Rename the token field to accessToken in the API, the web app and the spec';

const AGENT = `import { readFileSync, writeFileSync } from 'node:fs';

const { SPECDOJO_REPO_PROJECT, SPECDOJO_REPO_API, SPECDOJO_REPO_WEB } = process.env;
for (const [repo, file] of [[SPECDOJO_REPO_PROJECT, 'spec.md'], [SPECDOJO_REPO_API, 'login.mjs'], [SPECDOJO_REPO_WEB, 'client.mjs']]) {
  const path = repo + '/' + file;
  writeFileSync(path, readFileSync(path, 'utf8').replaceAll('token', 'accessToken'));
  console.log('Renamed the field in ' + file);
}
`;

const CONTRACT_TEST = `import assert from 'node:assert';
import { header } from './client.mjs';

const { login } = await import(process.env.SPECDOJO_REPO_API + '/login.mjs');
assert.equal(header(login('ada')), 'Bearer signed-ada');
`;

const workspace = createWorkspace({
  prefix: 'repoyoke-demo-',
  products: ['api', 'web'],
  files: {
    project: { 'spec.md': '# Login\n\nThe answer has one field, `token`.\n', 'agent.mjs': AGENT },
    api: { 'login.mjs': "export const login = (user) => ({ token: 'signed-' + user });\n" },
    web: { 'client.mjs': "export const header = (answer) => 'Bearer ' + answer.token;\n", 'test.mjs': CONTRACT_TEST },
  },
  config: {
    provider: 'command',
    repos: [
      { name: 'api', path: '../api' },
      { name: 'web', path: '../web', validate: ['node test.mjs'] },
    ],
    plugins: { command: { run: ['node', 'agent.mjs'] } },
  },
});

const flags = process.argv.slice(2);
const prompt = flags.some((flag) => flag.startsWith('--prompt')) ? [] : ['--prompt', PROMPT];
// A real agent needs the real home for its login. Git keeps the demo's own identity and settings.
/** @type {NodeJS.ProcessEnv} */
const env = { ...process.env, GIT_CONFIG_GLOBAL: join(workspace.home, '.gitconfig'), GIT_CONFIG_NOSYSTEM: '1' };

// The demo's own script is harmless. Any other agent gets the usual rules.
if (!flags.some((flag) => /^--(provider|plugin)\b/.test(flag))) {
  env.REPOYOKE_SANDBOX = 'optional';
  console.log('The agent is a short script of this demo, so it may run without a sandbox where none works.');
}

console.log(
  `Three sample repos are in ${workspace.root}\n\n$ repoyoke run T-1 --prompt "${PROMPT}" ${flags.join(' ')}`,
);
const command = [join(ROOT, 'plugins/preset/bin.cjs'), 'run', 'T-1', ...prompt, ...flags];
const { status } = spawnSync(process.execPath, command, { cwd: workspace.project, env, stdio: 'inherit' });

for (const repo of status === 0 ? ['api', 'web', 'project'] : []) {
  const start = workspace.git(repo, 'rev-list', '--max-parents=0', 'main');
  const patch = workspace.git(repo, 'diff', '--unified=0', start, 'main', '--', ':!.repoyoke');
  const lines = patch.split('\n').filter((line) => /^[-+](?![-+]{2} )/.test(line));
  console.log(
    `\nOn main in ${repo}:\n${[workspace.git(repo, 'log', '--oneline', `${start}..main`), ...lines].join('\n').replaceAll(/^/gm, '  ')}`,
  );
}
process.exitCode = status ?? 1;
