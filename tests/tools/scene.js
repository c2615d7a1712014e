import { execFile, execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { fixture } from '../support/fixture.js';

const CACHE = fileURLToPath(new URL('../../node_modules/.cache/test-tools', import.meta.url));

/** The package managers that come from the npm registry. */
const MANAGERS = {
  npm: { program: 'npm' },
  'npm 12': { program: 'npm', spec: 'npm@12' },
  'pnpm 10': { program: 'pnpm', spec: 'pnpm@10' },
  'pnpm 12': { program: 'pnpm', spec: 'pnpm@12' },
  'Yarn 1': { program: 'yarn', spec: 'yarn@1' },
  'Yarn 4': { program: 'yarn', spec: '@yarnpkg/cli-dist@4', files: { 'yarn.lock': '' } },
  bun: { program: 'bun', spec: 'bun@1' },
};

function binFolderOf(spec) {
  const folder = join(CACHE, spec.replaceAll(/\W/g, '-'));
  if (!existsSync(folder)) {
    mkdirSync(CACHE, { recursive: true });
    const draft = mkdtempSync(`${folder}.`);
    execFileSync('npm', ['install', '--silent', '--prefix', draft, spec]);
    if (existsSync(folder)) rmSync(draft, { recursive: true });
    else renameSync(draft, folder);
  }
  return join(folder, 'node_modules/.bin');
}

/** A workspace with the sandbox on, real tools on PATH, and a shell for its user. */
export function scene({ manager = 'npm', ...options } = {}) {
  const workspace = fixture({ sandbox: true, ...options });
  const { env } = workspace;
  const { program, spec, files } = MANAGERS[manager];
  if (spec) env.PATH = binFolderOf(spec) + delimiter + env.PATH;
  if (process.env.NODE_EXTRA_CA_CERTS) env.NODE_EXTRA_CA_CERTS = process.env.NODE_EXTRA_CA_CERTS;
  const debug = [];

  /** It does not block, since the mock registries run in this process. */
  async function sh(folder, script) {
    const cwd = folder.startsWith('/') ? folder : workspace.repo(folder);
    // Without that variable, Yarn 1 run by root writes outside its home.
    const done = await promisify(execFile)('sh', ['-ec', script], { cwd, env: { ...env, FAKEROOTKEY: '1' } }).catch(
      (error) => {
        throw new Error(`${error.message}${error.stdout}`);
      },
    );
    return done.stdout.trim();
  }

  function open(agent) {
    return workspace.open({
      agent,

      onProgress: ({ type, text }) => type === 'debug' && debug.push(text.replace(/^setup: /, '')),
    });
  }

  return {
    ...workspace,
    program,
    managerFiles: files,
    sh,
    open,
    /** What `--verbose` would have shown. */
    debug,
    settle: (repo, script) => sh(repo, `${script}; git add --all; git commit --quiet --no-verify --message Settle`),
    run: async (task, agent, more) =>
      (await open(agent)).run(task, { provider: 'command', prompt: 'Go', allow: ['**'], ...more }),
  };
}
