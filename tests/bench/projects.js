import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { install } from './downloads.js';

// Repos shaped like real ones. Each gives its files, the line that sets it up by hand, the variables for that, and a home
// whose caches are warm, so that no timed install uses the network.

const DEPENDENCIES = {
  'date-fns': '3.6.0',
  eslint: '8.57.1',
  express: '4.21.2',
  lodash: '4.17.21',
  react: '18.3.1',
  'react-dom': '18.3.1',
  typescript: '5.6.3',
  webpack: '5.97.1',
};
const PNPM = '10.18.3';
const IGNORED = { '.gitignore': 'node_modules/\ndist/\n.venv/\n' };
const NPM_CI = 'npm ci --prefer-offline --no-audit --no-fund';

const json = (value) => JSON.stringify(value, null, 2);
const registry = () => execFileSync('npm', ['config', 'get', 'registry'], { encoding: 'utf8' }).trim();

/** A TypeScript package of forty modules. */
function typescriptFiles(folder) {
  const modules = Array.from({ length: 40 }, (_, n) => [
    `${folder}lib/m${n}.ts`,
    `export const f${n} = (x: number): number => x + ${n};\n`,
  ]);
  const compilerOptions = { outDir: 'dist', declaration: true, types: [], lib: ['es2020'], skipLibCheck: true };
  return { ...Object.fromEntries(modules), [`${folder}tsconfig.json`]: json({ compilerOptions, include: ['lib'] }) };
}

/** Runs `lock` on the files, with a home of its own, and adds the lockfile that it made. */
function locked(scratch, { files, lockfile, lock, setUp, env = {} }) {
  const [cwd, home] = [join(scratch, 'project'), join(scratch, 'home')];
  writeFiles(cwd, files);
  writeFiles(home, { '.npmrc': `registry=${registry()}\nupdate-notifier=false\n` });
  const trust = process.env.NODE_EXTRA_CA_CERTS && { NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS };
  execFileSync('sh', ['-ec', lock], {
    cwd,
    env: { PATH: process.env.PATH, HOME: home, ...trust, ...env },
    stdio: 'pipe',
  });
  const made = { ...IGNORED, ...files, [lockfile]: readFileSync(join(cwd, lockfile)) };
  rmSync(cwd, { recursive: true });
  return { files: made, setUp, env, warm: (into) => cpSync(home, into, { recursive: true, verbatimSymlinks: true }) };
}

/** The lockfile has resolved addresses: without them `npm ci` is much slower, which would flatter repoyoke. */
function npmProject(scratch, manifest, files = {}) {
  return locked(scratch, {
    files: { ...files, 'package.json': json({ private: true, dependencies: DEPENDENCIES, ...manifest }) },
    lockfile: 'package-lock.json',
    lock: 'npm install --ignore-scripts --no-audit --no-fund',
    setUp: NPM_CI,
  });
}

export const npmPlain = (scratch) => npmProject(scratch, {});

export const npmPrepare = (scratch) => npmProject(scratch, { scripts: { prepare: 'tsc' } }, typescriptFiles(''));

export function pnpmWorkspace(scratch) {
  install(join(scratch, 'pnpm'), { pnpm: PNPM });
  const members = ['a', 'b'].map((name) => ({
    ...typescriptFiles(`packages/${name}/`),
    [`packages/${name}/package.json`]: json({
      name,
      private: true,
      scripts: { build: 'tsc' },
      dependencies: DEPENDENCIES,
    }),
  }));
  const root = {
    private: true,
    scripts: { prepare: 'husky', build: 'pnpm -r build' },
    devDependencies: { husky: '9.1.7' },
  };
  return locked(scratch, {
    files: Object.assign(
      { 'package.json': json(root), 'pnpm-workspace.yaml': 'packages: [packages/*]\n', '.husky/pre-commit': 'true\n' },
      ...members,
    ),
    lockfile: 'pnpm-lock.yaml',
    lock: 'pnpm install --ignore-scripts',
    setUp: 'pnpm install --frozen-lockfile --prefer-offline; pnpm run build',
    env: { PATH: `${join(scratch, 'pnpm/node_modules/.bin')}:${process.env.PATH}` },
  });
}

/** Its twenty wheels of a hundred modules each are generated, and lie in the repo. */
export function uvProject(scratch) {
  const names = Array.from({ length: 20 }, (_, n) => `dep${n}`);
  const wheels = names.map((name) => {
    const [cwd, info] = [join(scratch, name), `${name}-1.0.dist-info`];
    const modules = Array.from({ length: 100 }, (_, n) => [`${name}/m${n}.py`, `VALUE = ${n}\n`.repeat(200)]);
    writeFiles(cwd, {
      ...Object.fromEntries(modules),
      [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: 1.0\n`,
      [`${info}/WHEEL`]: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
      [`${info}/RECORD`]: '',
    });
    execFileSync('python3', ['-m', 'zipfile', '-c', 'wheel', name, info], { cwd });
    return [`wheels/${name}-1.0-py3-none-any.whl`, readFileSync(join(cwd, 'wheel'))];
  });
  const pyproject = `[project]\nname = "bench"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = ${JSON.stringify(names)}
[tool.uv]\nno-index = true\nfind-links = ["wheels"]\n`;
  return locked(scratch, {
    files: { ...Object.fromEntries(wheels), 'pyproject.toml': pyproject },
    lockfile: 'uv.lock',
    lock: 'uv sync',
    setUp: 'uv sync --frozen',
  });
}
