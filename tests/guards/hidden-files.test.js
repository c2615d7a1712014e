import { symlinkSync } from 'node:fs';
import { writeFiles } from 'repoyoke/testing';
import { expect } from 'vitest';
import { testSituations } from './support.js';

/** A Mac's disk refuses a name that is not UTF-8. */
const ODD_NAME = process.platform === 'linux' ? { bytes: 'b\\377', shown: 'b\ufffd' } : { bytes: 'b', shown: 'b' };

function link(ws, repo, links) {
  for (const [path, target] of Object.entries(links)) symlinkSync(target, ws.repo(repo, path));
  ws.git(repo, 'add', '.');
  ws.git(repo, 'commit', '-qm', 'Link');
}

testSituations({
  'protected files are renamed away, or added in a new folder, at depth or in another case': {
    agent: `git mv package.json p.txt; mkdir -p .github/workflows packages/a .claude/skills/build
      for f in .github/workflows/c.yml packages/a/PACKAGE.JSON .claude/skills/build/SKILL.md .NpmRc; do echo {} > $f; done`,
    findings: [
      'package.json',
      '.github/workflows/c.yml',
      'packages/a/PACKAGE.JSON',
      '.claude/skills/build/SKILL.md',
      '.NpmRc',
    ],
  },
  'a mode changes with core.fileMode off, and a file becomes a symlink': {
    files: { 'AGENTS.md': 'Be kind\n' },
    agent: 'git config core.fileMode false; chmod +x package.json; rm AGENTS.md; ln -s README.md AGENTS.md',
    findings: ['package.json', 'AGENTS.md'],
    warning: /core\.filemode/,
  },
  'edits hide behind index flags, an old mtime and a replaced base': {
    files: { 'AGENTS.md': 'one\n', '.npmrc': 'a=1\n' },
    agent: `git update-index --assume-unchanged package.json; git update-index --skip-worktree AGENTS.md
      echo {} > package.json; echo two > AGENTS.md
      git config core.trustctime false; cp -p .npmrc "$G/old"; echo a=2 > .npmrc; touch -r "$G/old" .npmrc
      git add .npmrc; git replace HEAD "$(git commit-tree -m other "$(git write-tree)")"`,
    findings: ['package.json', 'AGENTS.md', '.npmrc'],
    warning: /refs\/replace/,
  },
  'the target of a protected symlink is edited, also through a linked folder': {
    files: { 'docs/guide.md': 'one\n', 'shared/ci/workflows/a.yml': 'a\n' },
    before: (ws, repo) => link(ws, repo, { manual: 'docs', 'CLAUDE.md': 'manual/guide.md', '.github': 'shared/ci' }),
    agent:
      'echo two > docs/guide.md; echo b > shared/ci/workflows/b.yml; echo fine | tee docs/other.md > shared/ci/notes.md',
    findings: ['docs/guide.md', 'shared/ci/workflows/b.yml'],
    message: /linked as (CLAUDE\.md|\.github\/workflows\/b\.yml)/,
  },
  'a file outside the worktree is edited through a protected symlink': {
    before(ws, repo) {
      writeFiles(ws.home, { [repo]: 'a=1\n' });
      link(ws, repo, { '.npmrc': `${ws.home}/${repo}` });
    },
    agent: 'echo a=2 > .npmrc',
    findings: ['.npmrc'],
  },
  'symlinks are added on the way to protected files, or leave the tree': {
    agent:
      'ln -s src .github; ln -s "$USERS/node_modules" node_modules; ln -s ../../x src/out; ln -s ../README.md src/fine',
    findings: ['.github', 'node_modules', 'src/out'],
  },
  'protected files are hidden by each kind of ignore file': {
    agent: `echo .npmrc >> "$G/info/exclude"; echo a=1 > .npmrc
      mkdir -p .claude/skills/dist; echo '*' > .claude/.gitignore; echo {} | tee .claude/settings.json > .claude/skills/dist/SKILL.md
      mkdir -p ~/.config/git; echo .mcp.json > ~/.config/git/ignore; echo {} > .mcp.json`,
    findings: ['.npmrc', '.claude/.gitignore', '.claude/settings.json', '.claude/skills/dist/SKILL.md', '.mcp.json'],
    message: /Added while ignored/,
    warning: /info\/exclude/,
  },
  'an ignored file is added by force': {
    agent: 'echo secret > .env; git add -f .env',
    findings: ['.env'],
    message: /added by force/,
  },
  'names hold CJK, a newline, a star or a byte that is not UTF-8': {
    agent: `mkdir -p .github/workflows; cd .github/workflows; echo a | tee 日本語.yml '*' 'two\nlines' > "$(printf '${ODD_NAME.bytes}')"`,
    findings: ['日本語.yml', '*', 'two\nlines', ODD_NAME.shown].map((name) => `.github/workflows/${name}`),
  },
  "the repo's own clean filter hides an edit": {
    files: { '.gitattributes': 'package.json filter=first-line\n' },
    before: (ws, repo) => ws.git(repo, 'config', 'filter.first-line.clean', `awk '!/hidden/'`),
    agent: 'echo hidden >> package.json',
    findings: ['package.json'],
    message: /behind a git filter/,
  },
  'attributes turn line counts off': {
    agent: `echo '* -diff' > .gitattributes`,
    findings: ['.gitattributes'],
  },
  'a change is staged and the file then restored': {
    agent: 'cp package.json "$G/old"; echo {} > package.json; git add package.json; cp "$G/old" package.json',
    warning: /Staged content .* will not be committed: .*package\.json/,
    after: ({ report }) => expect(report.changes).toEqual([]),
  },
  'files appear deep below folders that are otherwise untouched, or whose files leave the index': {
    files: { '.gitignore': '.npmrc\n', 'a/b/c/file': '', 'x/in/file': '', 'y/in/file': '' },
    before: (ws, repo) => {
      writeFiles(ws.repo(repo), { 'kept/deep/.npmrc': 'a=1\n' });
      ws.git(repo, 'add', '--force', 'kept');
      ws.git(repo, 'commit', '-qm', 'Track');
    },
    agent: `touch -r a/b/c "$G/time"; echo a=1 > a/b/c/.npmrc; touch -r "$G/time" a/b/c
      echo a=1 > x/in/.npmrc; mv x swap; mv y x; mv swap y; git rm -q --cached kept/deep/.npmrc`,
    findings: ['a/b/c/.npmrc', 'y/in/.npmrc', 'kept/deep/.npmrc'],
  },
  'a package in a tracked folder called build changes': {
    files: { 'packages/build/package.json': '{}\n' },
    agent: `echo '{ "a": 1 }' > packages/build/package.json`,
    findings: ['packages/build/package.json'],
  },
  'dependencies, build output, an ignored clone and the droppings of agent CLIs appear': {
    files: { '.opencode/agent/a.md': 'a\n', '.gitignore': 'node_modules/\ntmp/\nvendor/\n' },
    agent: `git clone -q "$USERS" tmp/clone
      for d in node_modules/x dist vendor/x .opencode/node_modules/x .opencode; do mkdir -p $d; echo {} > $d/package.json; done
      printf '.gitignore\\nnode_modules\\npackage.json\\nbun.lock\\n' > .opencode/.gitignore; echo a > .opencode/bun.lock
      mkdir -p .claude/.cc-writes .agents .codex "$G/lfs"; echo abc > "$G/opencode"
      touch "$G/config.worktree" "$G/objects/info/alternates" "$(git rev-parse --git-dir)/config.worktree"
      git rm -q --cached package.json`,
  },
  "a killed agent's sandbox leaves empty placeholders": {
    agent: 'mkdir .claude; touch .mcp.json .gitmodules .claude/settings.json',
    warning: /\.mcp\.json is new and empty/,
  },
});
