import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { writeFiles } from 'repoyoke/testing';
import { onTestFinished } from 'vitest';

const LIBRARY = {
  'cli.js': '#!/usr/bin/env node\n',
  'index.js': 'exports.one = 1;\n',
  'lib/deep/util.js': '// util\n',
};

/**
 * Serves a package `dep` on loopback, for the real npm, and gives the files of a repo that depends on it.
 * `postinstall` is the package's own script; `manifest` and `locked` add to the repo's package.json and lockfile.
 */
export async function servePackage(workspace, { postinstall } = {}) {
  const dep = { name: 'dep', version: '1.0.0', bin: { dep: 'cli.js' } };
  workspace.git(workspace.root, 'init', '--quiet', 'dep');
  workspace.commit('dep', { ...LIBRARY, 'package.json': JSON.stringify({ ...dep, scripts: { postinstall } }) });
  const tarball = execFileSync('git', ['archive', '--format=tgz', '--prefix=package/', 'HEAD'], {
    cwd: workspace.repo('dep'),
    env: workspace.env,
  });
  const server = createServer((_, response) => response.end(tarball)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const registry = `http://127.0.0.1:${server.address().port}/`;
  writeFiles(workspace.home, { '.npmrc': `registry=${registry}\nupdate-notifier=false\n` });

  const resolved = `${registry}dep/-/dep-1.0.0.tgz`;
  const integrity = `sha512-${createHash('sha512').update(tarball).digest('base64')}`;
  const entry = { ...dep, resolved, integrity, hasInstallScript: Boolean(postinstall) };
  return ({ manifest = {}, locked = () => ({}) } = {}) => {
    const root = { name: 'app', dependencies: { dep: '1.0.0' }, ...manifest };
    const packages = { '': root, 'node_modules/dep': entry, ...locked(entry) };
    return {
      '.gitignore': 'node_modules/\n*.log\n.env\n',
      'package.json': JSON.stringify(root),
      'package-lock.json': JSON.stringify({ name: 'app', lockfileVersion: 3, packages }),
    };
  };
}
