import { hash } from 'node:crypto';
import { displayPath } from '@repoyoke/core';
import type { CheckRequest } from '@repoyoke/core';
import { nulTerminated, SYMLINK_MODE } from '@repoyoke/core/helpers';
import { fingerprintOf, readRaw } from './files.ts';
import type { View } from './view.ts';

/** A clean filter decides what the snapshot sees of a file, so a protected file with one is compared byte for byte. */
export async function checkFiltered(request: CheckRequest, { inventory, links }: View): Promise<void> {
  const { repo, changes, report } = request;
  const drivers = (await repo.gitConfig())
    .flatMap(({ key }) => /^filter\.(.*)\.(?:clean|process)$/s.exec(key)?.[1] ?? [])
    .filter((driver) => driver !== 'lfs');
  if (drivers.length === 0) return;

  const changed = new Set(changes.map(({ rawPath }) => rawPath));
  const paths = [...inventory.tracked.paths()].filter((path) => !changed.has(path) && links.describe(path));
  if (paths.length === 0) return;
  const attributes = await repo.git.fields(['check-attr', '--stdin', '-z', 'filter'], { input: nulTerminated(paths) });
  for (const [position, rawPath] of paths.entries()) {
    if (!drivers.includes(displayPath(attributes[position * 3 + 2] ?? ''))) continue;
    const file = readRaw(repo.path, rawPath);
    if (file?.content === undefined || file.mode === SYMLINK_MODE) continue;
    const checkedOut = await repo.git.bytes(['cat-file', '--filters', `${request.tree}:${displayPath(rawPath)}`]);
    if (hash('sha256', checkedOut) === file.hash) continue;
    report({
      rawPath,
      message: `Changed behind a git filter that hides the change (${links.describe(rawPath)})`,
      fingerprint: fingerprintOf(file),
    });
  }
}
