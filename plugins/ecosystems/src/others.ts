import type { Argv, Installer } from './installer.ts';

// uv would hard-link from its cache on Linux, and an edit in one task would reach every project.
const UV: Argv = ['uv', 'sync', '--frozen', `--link-mode=${process.platform === 'darwin' ? 'clone' : 'copy'}`];
const VIRTUAL_ENVIRONMENT = /^\.venv$|\.egg-info$/;
const PYTEST = /^name = "pytest"/m;

export const OTHER_INSTALLERS: Installer[] = [
  {
    program: 'uv',
    manifest: 'pyproject.toml',
    lockfiles: ['uv.lock'],
    verify: ['uv', 'lock', '--check'],
    fetch: [...UV, '--no-install-local', '--no-build'],
    fetchIf: /registry = "https?:\/\/(?!pypi\.org\/)/,
    install: UV,
    redirect: ['uv', 'add', '--no-sync', '--editable'],
    makes: VIRTUAL_ENVIRONMENT,
    outdated: /lockfile .* needs to be updated/,
    mend: 'uv lock',
    tests: [['uv.lock', PYTEST, 'uv run pytest']],
  },
  {
    program: 'poetry',
    manifest: 'pyproject.toml',
    lockfiles: ['poetry.lock'],
    fetch: [
      'env',
      'POETRY_INSTALLER_ONLY_BINARY=:all:',
      'poetry',
      'install',
      '--no-interaction',
      '--no-root',
      '--no-directory',
    ],
    fetchIf: /^type = "legacy"/m,
    install: ['poetry', 'install', '--no-interaction'],
    // Its default place is a cache, which other tasks can write.
    env: { POETRY_VIRTUALENVS_IN_PROJECT: 'true' },
    makes: VIRTUAL_ENVIRONMENT,
    outdated: /changed significantly since poetry\.lock/,
    mend: 'poetry lock',
    tests: [['poetry.lock', PYTEST, 'poetry run pytest']],
  },
  {
    program: 'bundle',
    manifest: 'Gemfile',
    lockfiles: ['Gemfile.lock'],
    fetch: ['env', 'BUNDLE_CACHE_PATH=.bundle/cache', 'bundle', 'cache', '--no-install'],
    fetchIf: /remote: https?:\/\/(?!rubygems\.org\/)/,
    install: ['bundle', 'install'],
    env: { BUNDLE_FROZEN: 'true' },
    // Gems would go to a folder that the whole machine shares.
    settings: { '.bundle/config': '---\nBUNDLE_PATH: ".bundle/gems"\n', '.bundle/.gitignore': '*\n' },
    makes: /^\.bundle(\/|$)/,
    outdated: /frozen mode|deployment mode/,
    mend: 'bundle lock',
    tests: [
      ['Gemfile.lock', /^ {4}rspec-core /m, 'bundle exec rspec'],
      ['Gemfile.lock', /^ {4}railties /m, 'bundle exec rails test'],
      ['Rakefile', /TestTask|task\W+test\b/, 'bundle exec rake test'],
    ],
  },
  {
    program: 'go',
    manifest: 'go.mod',
    lockfiles: ['go.sum'],
    verify: ['go', 'list', '-m', 'all'],
    fetch: ['go', 'mod', 'download'],
    outdated: /missing go\.sum entry|updates to go\.mod needed/,
    mend: 'go mod tidy',
    tests: [['go.mod', /./, 'go test ./...']],
  },
  {
    program: 'cargo',
    manifest: 'Cargo.toml',
    lockfiles: ['Cargo.lock'],
    fetch: ['cargo', 'fetch', '--locked'],
    cache: ['target'],
    outdated: /--locked was passed/,
    mend: 'cargo update --workspace',
    tests: [['Cargo.toml', /./, 'cargo test']],
  },
];
