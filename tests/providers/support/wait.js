import { existsSync } from 'node:fs';
import { vi } from 'vitest';

/** Waits for a file that a running command is to make, and fails as soon as the command ends without it. */
export function fileFrom(child, file) {
  const appeared = () => {
    if (existsSync(file)) return true;
    if (child.exitCode !== null) throw new Error(`The command exited ${child.exitCode} without making ${file}`);
  };
  return vi.waitUntil(appeared, { timeout: 120_000 });
}
