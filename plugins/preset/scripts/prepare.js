// What npm runs before it packs this repository, or installs it from a git address.
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './paths.js';

await import('./ready.js');

// For a global install from git, npm has by now linked the package's place to a clone that it is about to delete.
const { npm_config_global_prefix: prefix = '', _PACOTE_NO_PREPARE_: fromGit } = process.env;
const place = join(prefix, 'lib/node_modules/repoyoke');
if (fromGit && existsSync(place) && lstatSync(place).isSymbolicLink() && realpathSync(place) === realpathSync(ROOT)) {
  unlinkSync(place);
  mkdirSync(place);
}
