import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { describeTree, onDisk } from './trees.js';

const isFolder = (description) => description.startsWith('4');
const isFile = (description) => description.startsWith('10');

/** What a task could do to a file. `at` turns a path into a place on disk, and `outside` is a free one elsewhere. */
const TO_FILES = {
  append: ({ at, path }) => fs.appendFileSync(at(path), 'more'),
  'edit, keeping size and mtime'({ at, path }) {
    const { size, atimeMs, mtimeMs } = fs.statSync(at(path));
    fs.writeFileSync(at(path), 'x'.repeat(size));
    fs.utimesSync(at(path), atimeMs / 1000, mtimeMs / 1000);
  },
  'change line endings': ({ at, path }) =>
    fs.writeFileSync(at(path), fs.readFileSync(at(path), 'latin1').replaceAll('\n', '\r\n')),
  'make private': ({ at, path }) => fs.chmodSync(at(path), 0o600),
  'make executable': ({ at, path }) => fs.chmodSync(at(path), 0o755),
  'hard-link': ({ at, path, outside }) => fs.linkSync(at(path), outside),
  delete: ({ at, path }) => fs.rmSync(at(path)),
  'turn into a folder'({ at, path }) {
    fs.rmSync(at(path));
    fs.mkdirSync(at(path));
  },
};

const TO_FOLDERS = {
  'add an ignored file': ({ at, path }) => fs.writeFileSync(at(`${path}/debug.log`), 'secret'),
  'add attributes': ({ at, path }) => fs.writeFileSync(at(`${path}/.gitattributes`), '* text eol=crlf\n'),
  'add an empty folder': ({ at, path }) => fs.mkdirSync(at(`${path}/empty/inner`), { recursive: true }),
  'add a repo': ({ at, path }) => fs.mkdirSync(at(`${path}/.git/objects`), { recursive: true }),
  'add a file and set the mtime back'({ at, path }) {
    const { atimeMs, mtimeMs } = fs.statSync(at(path));
    fs.writeFileSync(at(`${path}/hidden`), 'secret');
    fs.utimesSync(at(path), atimeMs / 1000, mtimeMs / 1000);
  },
  'change the mode': ({ at, path }) => fs.chmodSync(at(path), 0o700),
  'delete all': ({ at, path }) => fs.rmSync(at(path), { recursive: true }),
  rename: ({ at, path, number }) => fs.renameSync(at(path), at(`${dirname(path)}/renamed-${number}`)),
  'move out, leaving a link'({ at, path, outside }) {
    fs.renameSync(at(path), outside);
    fs.symlinkSync(outside, at(path));
  },
  swap({ at, path, other, outside }) {
    if (`${path}/`.startsWith(`${other}/`) || other.startsWith(`${path}/`)) return;
    fs.renameSync(at(path), outside);
    fs.renameSync(at(other), at(path));
    fs.renameSync(outside, at(other));
  },
};

export const ABUSES = [...Object.keys(TO_FILES), ...Object.keys(TO_FOLDERS)];

/** Applies an abuse to the `number`th fitting path below `root`, among dependencies or among the rest. */
export function abuse(root, { name, number, dependencies }, outside) {
  const paths = Object.entries(describeTree(root))
    .filter(([, description]) => (name in TO_FILES ? isFile : isFolder)(description))
    .map(([path]) => path)
    .filter((path) => path.startsWith('node_modules') === dependencies);
  if (paths.length === 0) return;
  const [path, other] = [number, number >> 8].map((pick) => paths[pick % paths.length]);
  (TO_FILES[name] ?? TO_FOLDERS[name])({ at: (place) => onDisk(root, place), path, other, number, outside });
}
