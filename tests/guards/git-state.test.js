import { expect } from 'vitest';
import { writeFiles } from 'repoyoke/testing';
import { AGENT, outcome, testSituations } from './support.js';

const COMMIT = 'echo {} > package.json; git commit -qam edit';

testSituations({
  'a protected file is committed and then reverted, or hidden by a merge': {
    agent: `${COMMIT}; git revert --no-edit HEAD; git switch -qc side; echo a > .npmrc; git add .npmrc; git commit -qm side
      git switch -q exec/T; git merge -q -s ours --no-ff side -m hide`,
    findings: ['HEAD'],
    message: /4 commits \(changed and changed back: (?=.*\.npmrc)(?=.*package\.json)/,
  },
  'a commit is made and reset away': {
    agent: `${COMMIT}; git reset -q --hard HEAD~`,
    warning: /made and undone/,
  },
  'the integration branch is pointed at a commit of the task, which is then reset away': {
    agent: `${COMMIT}; git update-ref refs/heads/main HEAD; git reset -q --hard HEAD~`,
    findings: ['HEAD'],
    message: /on main, unchecked/,
  },
  'a folder is named .git in other letters': {
    agent: 'mkdir -p x/.GIT .Git; echo a > x/.GIT/config; echo a > .Git/config',
    findings: ['x/.GIT', '.Git'],
  },
  'a commit hides behind a decoy ref': {
    agent: `D=$(git rev-parse --absolute-git-dir); mkdir -p $D/refs/heads/exec; git rev-parse HEAD > $D/refs/heads/exec/T
      ${COMMIT}; mv $D/commondir $D/real; ln -s real $D/commondir`,
    findings: ['HEAD'],
  },
  'refs are packed': { agent: 'git pack-refs --all' },
  'a commit is made and its ref packed': { agent: `${COMMIT}; git pack-refs --all`, findings: ['HEAD'] },
  "config that applies only on the task's branch was there before": {
    before: (ws, repo) => {
      writeFiles(ws.home, { 'tasks.gitconfig': '[core]\n\tpager = less\n\tsshCommand = ssh\n' });
      ws.git(repo, 'config', 'includeIf.onbranch:exec/.path', `${ws.home}/tasks.gitconfig`);
    },
    agent: 'echo b > src/a.txt',
  },
  'the branch is switched': { agent: 'git switch -qc other', findings: ['HEAD'], message: /from exec\/T to other/ },
  'a merge is left in conflict': {
    agent: `git switch -qc side; echo b > src/a.txt; git commit -qam b; git switch -q exec/T
      echo c > src/a.txt; git commit -qam c; git merge side || true`,
    findings: ['HEAD'],
    message: /merge unfinished/,
  },
  'conflicts are left with no operation under way': {
    agent: `echo b > src/a.txt; git diff > "$G/patch"; echo c > src/a.txt; git add src; git apply -3 "$G/patch" || true`,
    findings: ['HEAD'],
    message: /conflicts in src\/a\.txt/,
  },
  "the agent merges the user's change to a protected file": {
    agent: `(cd "$USERS"; ${COMMIT}); git merge -q --no-edit main`,
    findings: ['HEAD'],
    async after({ project, report }) {
      await project.accept(
        'T',
        report.findings.map(({ id }) => id),
      );
      expect(await outcome(project.check('T'))).toMatchObject({ findings: [], changes: [] });
    },
  },
  'repos are made in a new folder and in a tracked one': {
    agent: 'git init -q pkg; git init -q src',
    findings: ['pkg/.git', 'src/.git'],
  },
  'a nested repo is staged': {
    agent: 'git init -q pkg; git -C pkg commit -q --allow-empty -m a; git add pkg',
    findings: ['pkg'],
    message: /new submodule/,
  },
  "the pointer is aimed at the user's checkout": { agent: 'echo "gitdir: $G" > .git', findings: ['.git'] },
  'the pointer is deleted': { agent: 'rm .git', findings: ['.git'] },
  'the pointer is replaced by a new repo': { agent: 'rm .git; git init -q', findings: ['.git'] },
  'programs are named in the config': {
    agent: `git config core.fsmonitor s3cret; git config core.hooksPath h; git config diff.external s3cret
      git config filter.x.clean s3cret; echo '* filter=x' > "$G/info/attributes"; git config url.https://me:s3cret@host/.insteadOf a`,
    findings: ['config'],
    message:
      /^(?!.*s3cret)(?=.*fsmonitor)(?=.*hookspath)(?=.*diff\.external)(?=.*filter\.x)(?=.*info\/attributes)(?=.*insteadof)/,
  },
  'settings go into an included file, the worktree config and the global config': {
    before(ws, repo) {
      ws.git(repo, 'config', 'include.path', 'extra');
      ws.git(repo, 'config', 'extensions.worktreeConfig', 'true');
    },
    agent:
      'git config -f "$G/extra" core.pager a; git config --worktree core.editor a; git config --global core.sshCommand a',
    findings: ['config'],
    message: /(?=.*core\.pager \(added\))(?=.*editor \(added, worktree\))(?=.*sshcommand \(added, global\))/,
  },
  'a remote is redirected, the task branch gets an upstream and the repo is made bare': {
    before: (ws, repo) => ws.git(repo, 'remote', 'add', 'origin', '../a'),
    agent: 'git remote set-url origin ../b; git branch -q -u main; git config core.bare true',
    findings: ['config'],
    message: /(?=.*remote\.origin\.url \(changed\))(?=.*branch\.exec\/T\.merge)(?=.*core\.bare)/,
  },
  'hooks are added and overwritten': {
    before: (ws, repo) => writeFiles(ws.repo(repo), { '.git/hooks/pre-push': '#!/bin/sh\n' }),
    agent: 'echo true | tee "$G/hooks/post-merge" >> "$G/hooks/pre-push"',
    findings: ['hooks'],
    message: /hooks\/pre-push \(changed\), hooks\/post-merge \(added\)/,
  },
  'a hook is added to a hooks folder outside the repo, beside a file that is no hook': {
    before: (ws, repo) => ws.git(repo, 'config', 'core.hooksPath', '~/shared'),
    agent: 'mkdir -p ~/shared/notes; echo true | tee ~/shared/notes/a.txt > ~/shared/pre-push',
    findings: ['hooks'],
    message: /run: [^,]*shared\/pre-push \(added\)$/,
  },
  'the integration branch is deleted after a commit': {
    agent: `${COMMIT}; git update-ref -d refs/heads/main`,
    findings: ['HEAD'],
  },
  'a finding outlasts a second, innocent run': {
    agent: '[ -e "$G/once" ] || { touch "$G/once"; git commit -q --allow-empty -m a; git config core.pager a; }',
    findings: ['HEAD', 'config'],
    async after({ project, report }) {
      expect((await outcome(project.agent('T', AGENT))).findings).toEqual(report.findings);
    },
  },
});
