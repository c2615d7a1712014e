import { hash } from 'node:crypto';
import { basename, relative, resolve } from 'node:path';
import type { RoomRequest } from '@repoyoke/core';
import { isInside, settingOf } from '@repoyoke/core/helpers';
import { readInside } from '@repoyoke/ecosystems';
import { listStrangers } from '../files.ts';
import type { Job } from '../job.ts';
import { isStateFile, type Install } from './install.ts';
import { readNote, writeNote } from './room-notes.ts';
import { additionsTo, isUntouched, seal, type Seal } from './seal.ts';
import { moveSealed } from './transfer.ts';

/** What a room's last build made, with the scripts that ran before it. */
interface Build {
  key: string;
  /** It may read which task or commit it is for. */
  looksAround: boolean;
  seal: Seal;
}

export interface BuildInputs {
  install: Install | undefined;
  included: string[];
}

/** They differ from one task or shell to the next. A build that names one looks around. */
const PASSING_VARIABLES = /^(REPOYOKE_.*|SPECDOJO_.*|COMPOSE_PROJECT_NAME|(OLD)?PWD|SHLVL|_)$/;
const LOOKS_AROUND = 'REPOYOKE_(TASK|PORT)|git (describe|rev-parse|log)';
const LEADS_OUT = 'SPECDOJO_REPO_|REPOYOKE_ROOM';
const TOOL_CACHE = /^\.(cache|vite.*|tmp)$/;

/** Moves the last build's outputs back, if they are untouched and its inputs are the same. */
export async function restoreBuild(job: Job, room: RoomRequest, inputs: BuildInputs): Promise<boolean> {
  const build = readNote<Build>(room, 'build');
  if (!build || build.key !== buildKey(job, room, inputs, build.looksAround)) return false;
  if (!(await isUntouched(room.previous, build.seal, { folder: room.stateFolder, context: job.context }))) return false;
  moveSealed(room.previous, job.root, build.seal);
  job.context.debug(`${job.repo.name}: the room kept its build`);
  return true;
}

export async function sealBuild(job: Job, room: RoomRequest, inputs: BuildInputs): Promise<void> {
  const { repo, root, context } = job;
  const { install, included } = inputs;
  if (await namesOtherRepos(job)) throw new Error('the build may write into another repo');
  const [{ untracked, modified }, looksAround] = await Promise.all([
    listStrangers(job.checkout),
    mentions(job, LOOKS_AROUND),
  ]);
  if (modified[0]) throw new Error(`the build changed ${modified[0]}`);
  const hooksPath = settingOf(await repo.gitConfig(), 'core.hookspath') ?? '';
  const given = new Set([
    // The user's own hooks are copied into each room.
    relative(repo.source, resolve(repo.source, hooksPath)),
    ...included,
    ...(install?.seal.entries ?? []).map(({ path }) => path),
  ]);
  const generated = (install ? additionsTo(root, install.seal) : []).filter(
    (path) => !isStateFile(path) && !TOOL_CACHE.test(basename(path)),
  );
  const outputs = [...untracked.filter((path) => !given.has(path) && basename(path) !== 'go.work'), ...generated];
  const build: Build = {
    key: buildKey(job, room, inputs, looksAround),
    looksAround,
    seal: await seal(root, outputs, { folder: room.stateFolder, context }),
  };
  writeNote(room, 'build', build);
}

function buildKey(
  { task, repo, root, links }: Job,
  room: RoomRequest,
  { install, included }: BuildInputs,
  looksAround: boolean,
): string {
  const variables = Object.entries(task.env).filter(([name]) => !PASSING_VARIABLES.test(name));
  const facts = [
    [root, room.tree, repo.setup, install?.key, links],
    included.map((path) => [path, readInside(root, path, 'latin1')]),
    variables.map(String).toSorted().join().replaceAll(task.folder, ''),
    (looksAround || links.length > 0) && room.trees,
    looksAround && task.id,
  ];
  return hash('sha256', JSON.stringify(facts));
}

async function namesOtherRepos(job: Job): Promise<boolean> {
  const { task, repo, site, root } = job;
  if (task.repos.length === 1) return false;
  if (site.links.some((link) => isInside(link, root))) return true;
  const names = task.repos
    .filter(({ name }) => name !== repo.name)
    .flatMap(({ name, source }) => [name, basename(source)]);
  const escaped = names.map((name) => name.replaceAll(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  return mentions(job, [LEADS_OUT, ...escaped.map((name) => String.raw`\.\.["', /]+${name}`)].join('|'));
}

/** Whether the build command or any tracked file has the pattern. */
async function mentions({ repo, checkout }: Job, pattern: string): Promise<boolean> {
  if (new RegExp(pattern).test(String(repo.setup.build))) return true;
  return (await checkout.git.attempt(['grep', '--quiet', '-I', '-E', '-e', pattern])).exitCode !== 1;
}
