import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { displayPath } from '@repoyoke/core';
import type { RawPath, RepoRequest, TaskRepo } from '@repoyoke/core';
import { diffTrees, diskPath, listSome, lstatIfPresent, statSignature } from '@repoyoke/core/helpers';
import { memory } from './memory.ts';
import { WATCHED_IGNORED } from './rules.ts';

/** The user's checkout: its commit, and the signature of each file that differs from it. */
interface Checkout {
  commit: string;
  files: [RawPath, string][];
}

const baseline = memory<Checkout | null>('checkout');

/** How many fields come before the path, in each kind of `status --porcelain=v2` entry. */
const FIELDS_BEFORE_PATH: Record<string, number> = { '1': 8, u: 10, '?': 1, '!': 1 };
const PAUSE_MS = 200;
const MOST_PAUSES = 10;

export async function captureCheckout(request: RepoRequest): Promise<void> {
  if (request.repo.bare || baseline(request).read()) return;
  const checkout = await readCheckout(request);
  if (checkout) baseline(request).write(checkout);
}

/** The writer may be the user, so this is never a finding. */
export async function warnAboutCheckout(request: RepoRequest): Promise<void> {
  const { task, repo } = request;
  const before = baseline(request).read();
  if (!before) return;
  let changed = await changedSince(request, before);
  if (changed.length > 0) {
    // While a commit or a landing is half done, its files look edited.
    await settled(repo);
    const still = new Set(await changedSince(request, before));
    changed = changed.filter((path) => still.has(path));
  }
  baseline(request).write(null);
  if (changed.length === 0) return;
  const files = listSome(changed.map(displayPath));
  task.warn(`Your checkout of ${repo.name} changed during the run. If that was not you, look at: ${files}`);
}

async function changedSince(request: RepoRequest, before: Checkout): Promise<RawPath[]> {
  const { repo } = request;
  const now = await readCheckout(request);
  if (!now) return [];
  const [earlier, later] = [new Map(before.files), new Map(now.files)];
  const edited = now.files.filter(([path, signature]) => earlier.get(path) !== signature).map(([path]) => path);
  const undone = before.files.filter(([path, signature]) => !later.has(path) && signatureOf(repo, path) !== signature);
  if (undone.length === 0) return edited;
  const hasCommits = [before, now].every(({ commit }) => commit !== '(initial)');
  const committed = hasCommits ? await diffTrees(repo.sourceGit, before.commit, now.commit) : [];
  const explained = new Set(committed.map(({ rawPath }) => rawPath));
  return [...edited, ...undone.map(([path]) => path).filter((path) => !explained.has(path))];
}

async function readCheckout({ task, repo }: RepoRequest): Promise<Checkout | undefined> {
  const { exitCode, stdout } = await repo.sourceGit.attempt([
    ...'status --porcelain=v2 -z --branch --no-ahead-behind --no-renames'.split(' '),
    ...'--untracked-files=all --ignored=matching --ignore-submodules=all'.split(' '),
  ]);
  if (exitCode !== 0) return void task.warn(`Git cannot read your checkout of ${repo.name}, so it is not watched`);
  const checkout: Checkout = { commit: '', files: [] };
  for (const entry of stdout.toString('latin1').split('\0')) {
    const fields = entry.split(' ');
    if (fields[1] === 'branch.oid' && fields[0] === '#') checkout.commit = fields[2]!;
    const skipped = FIELDS_BEFORE_PATH[fields[0]!];
    if (!skipped) continue;
    const path = fields.slice(skipped).join(' ');
    if (fields[0] !== '!' || WATCHED_IGNORED.test(path)) checkout.files.push([path, signatureOf(repo, path)]);
  }
  return checkout;
}

function signatureOf(repo: TaskRepo, path: RawPath): string {
  return statSignature(diskPath(repo.source, path));
}

async function settled(repo: TaskRepo): Promise<void> {
  let pauses = 0;
  do await setTimeout(PAUSE_MS);
  while (++pauses < MOST_PAUSES && lstatIfPresent(join(repo.commonDir, 'index.lock')));
}
