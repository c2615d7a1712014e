import { main } from '@repoyoke/core';
import manifest from '../../../package.json' with { type: 'json' };
import { builtins } from './builtins.ts';

// Only a command that reaches its end has succeeded.
process.exitCode = 1;
void main(process.argv.slice(2), { version: manifest.version, builtins }).then(async (code) => {
  await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
  // A timer that a plugin left running must not keep the command alive.
  process.exit(code);
});
