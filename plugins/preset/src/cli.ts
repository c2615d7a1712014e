import { fileURLToPath } from 'node:url';
import { main } from '@repoyoke/core';
import manifest from '../../../package.json' with { type: 'json' };
import { builtins } from './builtins.ts';

const schemaFile = fileURLToPath(new URL('../../../core/config.schema.json', import.meta.url));

void main(process.argv.slice(2), { version: manifest.version, builtins, schemaFile }).then(
  (code) => (process.exitCode = code),
);
