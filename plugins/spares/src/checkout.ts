import type { Checkout } from './layout.ts';

/** Git must compare all that it knows of a file, and write a whole index that stands alone. */
const EXACT = {
  'core.trustctime': 'true',
  'core.checkStat': 'default',
  'core.splitIndex': 'false',
  'core.sparseCheckout': 'false',
  'index.sparse': 'false',
};

/** Brings the files and the index to the commit. Git rewrites each file that differs from what the index recorded. */
export async function checkOut({ git, commit, root }: Checkout, index: string): Promise<void> {
  await git.bytes([`--work-tree=${root}`, 'read-tree', '--reset', '-u', '--no-recurse-submodules', commit], {
    config: EXACT,
    env: { GIT_INDEX_FILE: index },
  });
}
