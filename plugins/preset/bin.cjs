#!/usr/bin/env node
// Compiling a bundle takes longer than most commands do. So each command's bytecode is kept beside the bundle after
// its first success, as Python keeps .pyc files. It is never kept in a cache folder, where an agent could write.
const fs = require('node:fs');
const { Script } = require('node:vm');
const { crc32 } = require('node:zlib');

const command = process.argv.slice(2).find((word) => /^[a-z_]{1,20}$/.test(word)) ?? 'help';
const loaded = new Map();

load('cli');

/** Runs a bundle once, and gives its exports. The command's own loads those of the large libraries when it needs them. */
function load(name) {
  if (loaded.has(name)) return loaded.get(name).exports;
  const bundle = `${__dirname}/dist/${name}.cjs`;
  const cache = `${bundle}.${command}.${process.versions.node}.bytecode`;
  const cachedData = readBytecode(cache);
  const script = new Script(fs.readFileSync(bundle, 'latin1'), { filename: bundle, cachedData });
  if (!cachedData || script.cachedDataRejected)
    process.once('exit', (code) => code === 0 && keepBytecode(cache, script));

  const own = { exports: {} };
  loaded.set(name, own);
  // A script has no `import()` of its own, and plugins need one.
  script.runInThisContext()(own, require, bundle, (specifier) => import(specifier), load);
  return own.exports;
}

function readBytecode(cache) {
  try {
    const kept = fs.readFileSync(cache);
    const bytecode = kept.subarray(0, -4);
    // V8 does not check what it is given, and crashes on a file that a power cut has damaged.
    return crc32(bytecode) === kept.readUInt32LE(bytecode.length) ? bytecode : undefined;
  } catch {
    // Not kept yet, or kept by a user whose umask shuts others out.
    return undefined;
  }
}

function keepBytecode(cache, script) {
  const partial = `${cache}.${process.pid}`;
  try {
    const [bytecode, checksum] = [script.createCachedData(), Buffer.alloc(4)];
    checksum.writeUInt32LE(crc32(bytecode));
    fs.writeFileSync(partial, Buffer.concat([bytecode, checksum]), { mode: 0o644 });
    fs.renameSync(partial, cache);
  } catch {
    // An install that cannot be written to only starts more slowly.
  }
}
