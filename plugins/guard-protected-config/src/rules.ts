// What the guard looks for. A glob that matches a folder covers all that is in it, and letter case never matters.

function words(...lines: string[]): string[] {
  return lines.flatMap((line) => line.split(' '));
}

export function anywhere(...lines: string[]): string[] {
  return words(...lines).map((glob) => `**/${glob}`);
}

export const MANIFEST = 'a package manifest';

/** The protected paths, under the words that a finding uses for them. */
export const PROTECTED: Record<string, string[]> = {
  [MANIFEST]: anywhere('package.json package.json5 package.yaml'),
  'package manager config': anywhere(
    '.npmrc .yarnrc .yarnrc.yml .yarn/plugins .yarn/releases .pnpmfile.* pnpm-workspace.yaml bunfig.toml',
    'uv.toml pip.conf .cargo/config .cargo/config.toml .bundle/config .mvn nuget.config',
  ),
  'CI config': [
    ...words(
      '.github/workflows .github/actions .github/dependabot.y*ml .forgejo/workflows .gitea/workflows .gitlab/ci .ci',
      '.circleci .buildkite .travis.yml .drone.yml .woodpecker .woodpecker.y*ml bitbucket-pipelines.yml',
    ),
    ...anywhere('.gitlab-ci.y*ml azure-pipelines*.y*ml Jenkinsfile'),
    ...words('CODEOWNERS .github/CODEOWNERS .gitlab/CODEOWNERS docs/CODEOWNERS'),
  ],
  'git hook config': anywhere(
    '.husky .huskyrc* .githooks .lefthook* lefthook.{yml,yaml,json,jsonc,toml} lefthook-local.* .pre-commit-config.y*ml',
    '.simple-git-hooks* simple-git-hooks.* .lintstagedrc* lint-staged.config.* .commitlintrc* commitlint.config.*',
  ),
  'git config': anywhere('.gitattributes .gitmodules .lfsconfig'),
  'agent config': [
    ...anywhere('.claude .codex .agents .agent .gemini .opencode .cursor .mcp.json opencode.json opencode.jsonc'),
    ...words('.github/agents .github/skills .github/hooks .github/prompts .github/copilot .github/mcp.json'),
  ],
  'agent instructions': [
    ...anywhere('AGENTS.md AGENTS.override.md CLAUDE.md CLAUDE.local.md GEMINI.md .cursorrules'),
    ...words('.github/copilot-instructions.md .github/instructions'),
  ],
  'config that an editor or a shell runs': anywhere('.vscode/tasks.json .vscode/mcp.json .devcontainer .envrc'),
  "SpecDojo's config": words('.specdojo'),
  "repoyoke's config": [
    ...anywhere('repoyoke.config.* .repoyokerc .repoyokerc.* .config/repoyokerc .config/repoyokerc.*'),
    // The last is cosmiconfig's own config, which it would run.
    ...words('.worktreeinclude .repoyoke .config/config.{json,yaml,yml,js,ts,cjs,mjs}'),
  ],
};

/**
 * Files that are protected only where they would land, as manifests and lockfiles are: tools write ignored ones all the
 * time. These globs cover no folder.
 */
export const PROTECTED_IF_TRACKED: Record<string, string[]> = {
  'a build script': anywhere(
    'setup.py setup.cfg hatch_build.py pdm_build.py build.rs extconf.rb binding.gyp build.sbt project/*.sbt',
    'gradlew gradlew.bat mvnw mvnw.cmd gradle.properties gradle/wrapper/* gradle/verification-metadata.xml buildSrc/**',
  ),
  'a patch for a dependency': words('patches/*.patch .yarn/patches/*'),
  'package manager config': anywhere('poetry.toml pdm.toml environment.y*ml pixi.toml'),
  "a version manager's config": anywhere(
    '.tool-versions mise.toml mise.*.toml .mise.toml .mise.*.toml .mise/** mise/config.toml .config/mise.toml .config/mise/**',
    '.nvmrc .node-version .python-version .ruby-version .go-version .java-version .sdkmanrc rust-toolchain rust-toolchain.toml',
  ),
};

/** Beside core's list of dependency, cache and build folders. These hold sources too, so they count only if ignored. */
export const GENERATED_FOLDERS: ReadonlySet<string> = new Set(
  words(
    'vendor site-packages Pods deps _build out obj .output .vercel .netlify .wrangler .serverless .angular .nx',
    '.docusaurus .expo .dart_tool .vscode-test storybook-static cdk.out',
  ),
);

/** Ignored files that agent CLIs write by themselves. */
export const DROPPED_BY_AGENTS = anywhere(
  '.opencode/{.gitignore,package.json,package-lock.json,bun.lock,bun.lockb} .claude/.cc-writes',
);

/** Claude Code's sandbox mounts over these, and leaves them as empty files when it is killed. */
export const PLACEHOLDERS = words('.claude .mcp.json .gitmodules');

/** What any `npm install` writes in a repo with husky. No alarm while it equals the copy in the user's checkout. */
export const INSTALLED_HOOKS = anywhere('.husky/_');
