/** Gives a repo an `origin`, and returns a way to push there as a colleague. */
export function withOrigin(w, name) {
  const [origin, colleague] = [w.repo(`${name}.git`), w.repo('colleague', name)];
  w.git(w.root, 'clone', '--quiet', '--bare', name, origin);
  w.git(w.root, 'clone', '--quiet', origin, colleague);
  w.git(name, 'remote', 'add', 'origin', origin);
  w.git(name, 'fetch', '--quiet');
  w.git(name, 'branch', '--set-upstream-to', 'origin/main', 'main');
  return (files, branch = 'main') => {
    const commit = w.commit(colleague, files);
    w.git(colleague, 'push', '--quiet', 'origin', `HEAD:refs/heads/${branch}`);
    return commit;
  };
}

export const branchesOf = (w, name) => w.git(name, 'branch', '--format=%(refname:short)').split('\n');
