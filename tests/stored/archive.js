import { isUtf8 } from 'node:buffer';
import * as fs from 'node:fs';
import { join } from 'node:path';

// A folder as one JSON line for each entry, with a mark wherever a file names the folder itself.

const ROOT = '{root}';

export function saveWorkspace(root, file) {
  const lines = fs
    .readdirSync(root, { recursive: true })
    .sort()
    .map((path) => {
      const stats = fs.lstatSync(join(root, path));
      if (stats.isSymbolicLink()) return { path, link: fs.readlinkSync(join(root, path)) };
      if (stats.isDirectory()) return { path };
      const bytes = fs.readFileSync(join(root, path));
      const content = isUtf8(bytes) ? { text: bytes.toString() } : { base64: bytes.toString('base64') };
      return { path, mode: stats.mode & 0o777, ...content };
    });
  fs.writeFileSync(file, lines.map((line) => `${JSON.stringify(line).replaceAll(root, ROOT)}\n`).join(''));
}

/** Replaces all that is in `root`. */
export function loadWorkspace(root, file) {
  for (const name of fs.readdirSync(root)) fs.rmSync(join(root, name), { recursive: true });
  for (const line of fs.readFileSync(file, 'utf8').replaceAll(ROOT, root).trim().split('\n')) {
    const { path, link, mode, text, base64 } = JSON.parse(line);
    if (link) fs.symlinkSync(link, join(root, path));
    else if (mode) fs.writeFileSync(join(root, path), text ?? Buffer.from(base64, 'base64'), { mode });
    else fs.mkdirSync(join(root, path));
  }
}
