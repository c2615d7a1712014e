#!/usr/bin/env node
// Compiling the bundle takes longer than most commands do. So each command's bytecode is kept beside the bundle after
// its first success, as Python keeps .pyc files. It is never kept in a cache folder, where an agent could write.
const fs = require('node:fs');
const { Script } = require('node:vm');

const bundle = `${__dirname}/dist/cli.cjs`;
const command = process.argv.slice(2).find((word) => /^[a-z_]{1,20}$/.test(word)) ?? 'help';
const cache = `${bundle}.${command}.${process.versions.node}.bytecode`;

const cachedData = readBytecode();
const script = new Script(fs.readFileSync(bundle, 'latin1'), { filename: bundle, cachedData });
if (!cachedData || script.cachedDataRejected) process.once('exit', (code) => code === 0 && keepBytecode());

// A script has no `import()` of its own, and plugins need one.
script.runInThisContext()(require, bundle, (specifier) => import(specifier));

function readBytecode() {
  try {
    return fs.readFileSync(cache);
  } catch {
    // Not kept yet, or kept by a user whose umask shuts others out.
    return undefined;
  }
}

function keepBytecode() {
  const partial = `${cache}.${process.pid}`;
  try {
    fs.writeFileSync(partial, script.createCachedData(), { mode: 0o644 });
    fs.renameSync(partial, cache);
  } catch {
    // An install that cannot be written to only starts more slowly.
  }
}
