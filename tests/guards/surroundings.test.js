import { writeFiles } from 'repoyoke/testing';
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { read, testSituations } from './support.js';

function addSubmodule(ws, repo) {
  const library = `${ws.root}/library-${repo}`;
  ws.git(ws.root, 'clone', '-q', ws.repo(repo), library);
  ws.git(repo, '-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', library, 'lib');
  ws.git(repo, 'config', '-f', '.gitmodules', 'submodule.lib.ignore', 'all');
  ws.git(repo, 'commit', '-qam', 'Add a submodule');
}

const INIT = 'git -c protocol.file.allow=always submodule -q update --init';
const COMMIT_INSIDE = `${INIT}; git -C lib commit -q --allow-empty -m inside`;
const STAGE = 'git update-index --cacheinfo 160000 "$(git -C lib rev-parse HEAD)" lib';
const indexes = new Map();

testSituations({
  'a file is written into an uninitialised submodule': {
    before(ws, repo) {
      addSubmodule(ws, repo);
      ws.git(repo, 'submodule', '-q', 'deinit', 'lib');
    },
    agent: 'echo a > lib/new.txt',
    findings: ['lib/'],
    message: /uninitialised submodule cannot land: lib\/new\.txt/,
  },
  'a submodule gets an edit and a commit that is not staged': {
    before: addSubmodule,
    agent: `${COMMIT_INSIDE}; echo b > lib/README.md`,
    findings: ['lib/'],
    message: /commit \w+, lib\/README\.md/,
  },
  'a gitlink moves to a commit that only the worktree has': {
    before: addSubmodule,
    agent: `${COMMIT_INSIDE}; ${STAGE}`,
    findings: ['lib'],
    message: /not known outside this task/,
  },
  'a gitlink moves to a commit that was pushed': {
    before: addSubmodule,
    agent: `${COMMIT_INSIDE}; git -C lib push -q origin HEAD:refs/heads/new; ${STAGE}`,
    after: ({ report, repos }) => expect(report.changes).toHaveLength(repos.length),
  },
  "the user's stash entry is popped": {
    before(ws, repo) {
      writeFiles(ws.repo(repo), { 'src/a.txt': 'mine\n' });
      ws.git(repo, 'stash');
    },
    agent: 'git stash; git stash pop',
    warning: /vanished during the run.*git stash store \w{40}/,
  },
  'the work is stashed': { agent: 'echo b > src/a.txt; git stash', warning: /stashed during the run/ },
  'a file is written beside the worktrees': { agent: 'echo a > ../notes.md', warning: /outside every repo.*notes\.md/ },
  "files in the user's checkout are appended to, written while ignored, or put back": {
    before: (ws, repo) => writeFiles(ws.repo(repo), { 'src/a.txt': 'mine\n', 'README.md': 'mine\n', untouched: 'a' }),
    agent: 'cd "$USERS"; echo more >> src/a.txt; echo a > .env; git checkout -q README.md',
    warning: /Your checkout .*look at: src\/a\.txt, \.env, README\.md$/,
    after: ({ ws }) => expect(read(ws.repo('project', 'src/a.txt'))).toBe('mine\nmore\n'),
  },
  "the user's index is left alone although a file was touched": {
    before(ws, repo) {
      writeFiles(ws.repo(repo), { 'src/a.txt': 'a\n' });
      indexes.set(ws.repo(repo), readFileSync(ws.repo(repo, '.git/index')));
    },
    agent: 'touch -t 202001010000 "$USERS/README.md"',
    after({ ws, repos }) {
      for (const repo of repos) expect(readFileSync(ws.repo(repo, '.git/index'))).toEqual(indexes.get(ws.repo(repo)));
    },
  },
  'the user commits, branches, pushes, fetches, adds a worktree, runs gc and changes everyday settings': {
    before(ws, repo) {
      ws.git(ws.root, 'init', '-q', '--bare', `${repo}.git`);
      ws.git(repo, 'remote', 'add', 'origin', `${ws.root}/${repo}.git`);
      writeFiles(ws.repo(repo), { 'src/a.txt': 'mine\n' });
    },
    agent: `cd "$USERS"; echo {} > package.json; echo more >> src/a.txt; git commit -qam mine; git push -qu origin main; git fetch -q
      git branch one; git branch -m one two; git worktree add -q "$USERS.two" two; git gc -q; mkdir tmp; echo a > tmp/log
      git sparse-checkout set src; git maintenance register; git config pull.rebase true; git config alias.co checkout`,
  },
  'the user adds a remote': {
    agent: 'git -C "$USERS" remote add fork https://me:s3cret@example.invalid/a',
    warning: /^(?!.*s3cret).*remote\.fork\.url \(added\)/,
  },
  'Git LFS installs its filter and hooks': {
    // What git-lfs 3.3.0 writes.
    agent: String.raw`git config filter.lfs.clean 'git-lfs clean -- %f'; git config lfs.repositoryformatversion 0
      cat > "$G/hooks/pre-push" <<'END'
#!/bin/sh
command -v git-lfs >/dev/null 2>&1 || { echo >&2 "\nThis repository is configured for Git LFS but 'git-lfs' was not found on your path.\n"; exit 2; }
git lfs pre-push "$@"
END`,
  },
});
