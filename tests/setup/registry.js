import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { onTestFinished } from 'vitest';

const LIBRARY = {
  'cli.js': '#!/usr/bin/env node\n',
  'index.js': 'exports.one = 1;\n',
  'lib/deep/util.js': '// util\n',
};

/** Serves whatever is put into `files`, by path, on loopback. With `authorization` it asks for that header. */
export async function serveFiles({ authorization } = {}) {
  const files = new Map();
  const server = createServer(({ url, headers }, response) => {
    const path = decodeURIComponent(url);
    const type = path.endsWith('/')
      ? 'text/html'
      : /\.(tgz|zip|whl)$/.test(path)
        ? 'application/octet-stream'
        : 'application/json';
    const status = authorization && headers.authorization !== authorization ? 401 : files.has(path) ? 200 : 404;
    response.writeHead(status, { 'content-type': type }).end(status === 200 ? files.get(path) : '{}');
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, files };
}

/** The files as a `tgz` or `zip`, with `prefix` before each name. */
export function archive(workspace, files, format, prefix) {
  const cwd = mkdtempSync(join(workspace.root, 'package-'));
  workspace.git(cwd, 'init', '--quiet');
  workspace.commit(cwd, files);
  return execFileSync('git', ['archive', `--format=${format}`, `--prefix=${prefix}`, 'HEAD'], {
    cwd,
    env: workspace.env,
  });
}

/** An npm registry that the workspace's user has configured. `publish` gives the package's entry in a lockfile. */
export async function serveRegistry(workspace, { token } = {}) {
  const { url, files } = await serveFiles({ authorization: token && `Bearer ${token}` });
  writeFiles(workspace.home, {
    '.npmrc': `registry=${url}/\nupdate-notifier=false\n${token ? `${url.slice('http:'.length)}/:_authToken=${token}\nalways-auth=true\n` : ''}`,
    '.yarnrc.yml': `npmRegistryServer: "${url}"\nunsafeHttpWhitelist: [127.0.0.1]\nenableTelemetry: false\nenableScripts: true\n`,
  });

  function publish(contents) {
    const { name, version, bin, scripts, dependencies } = JSON.parse(contents['package.json']);
    const tarball = archive(workspace, contents, 'tgz', 'package/');
    const path = `/${name}/-/${name.replace(/.*\//, '')}-${version}.tgz`;
    const integrity = `sha512-${createHash('sha512').update(tarball).digest('base64')}`;
    const entry = { name, version, bin, dependencies, hasInstallScript: Boolean(scripts?.postinstall) };
    const dist = { tarball: url + path, integrity, shasum: createHash('sha1').update(tarball).digest('hex') };
    const { versions, time } = JSON.parse(files.get(`/${name}`) ?? '{}');
    const packument = {
      name,
      'dist-tags': { latest: version },
      versions: { ...versions, [version]: { ...entry, scripts, dist } },
      time: { ...time, [version]: '2020-01-01T00:00:00Z' },
    };
    files.set(path, tarball).set(`/${name}`, JSON.stringify(packument));
    return { ...entry, resolved: dist.tarball, integrity };
  }
  return { publish };
}

/**
 * Serves a package `dep`, for the real npm, and gives the files of a repo that depends on it.
 * `postinstall` is the package's own script; `manifest` and `locked` add to the repo's package.json and lockfile.
 */
export async function servePackage(workspace, { postinstall, token } = {}) {
  const dep = { name: 'dep', version: '1.0.0', bin: { dep: 'cli.js' }, scripts: { postinstall } };
  const entry = (await serveRegistry(workspace, { token })).publish({
    ...LIBRARY,
    'package.json': JSON.stringify(dep),
  });
  return ({ manifest = {}, locked = () => ({}) } = {}) => {
    const root = { name: 'app', dependencies: { dep: '1.0.0' }, ...manifest };
    const packages = { '': root, 'node_modules/dep': entry, ...locked(entry) };
    return {
      '.gitignore': 'node_modules/\n*.log\n.env\ndist/\n',
      'package.json': JSON.stringify(root),
      'package-lock.json': JSON.stringify({ name: 'app', lockfileVersion: 3, packages }),
    };
  };
}
