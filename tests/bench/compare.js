import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as contenders from './contenders.js';
import { downloadPeer, PEER } from './downloads.js';
import { duration, markdownTable } from './markdown.js';
import { median } from './measure.js';
import { npmPlain, npmPrepare, pnpmWorkspace, uvProject } from './projects.js';
import { createRepos } from './repos.js';

export const SIZES = {
  small: { label: '2,000 files', files: 2000 },
  large: { label: '20,000 files', files: 20_000 },
  npm: { label: 'npm, 12,000 installed files', files: 2000, project: npmPlain },
  prepare: { label: 'npm with a `prepare` build', files: 2000, project: npmPrepare },
  pnpm: { label: 'A pnpm workspace with husky and a build', files: 2000, project: pnpmWorkspace },
  uv: { label: 'uv, 2,000 installed files', files: 2000, project: uvProject },
};
const JOBS = { prepare: '`prepare`', run: 'A whole `run`' };

export async function compare(sizes, rounds) {
  const scratch = mkdtempSync(join(tmpdir(), 'repoyoke-bench-'));
  const races = [];
  try {
    const program = downloadPeer(scratch);
    for (const { label, files, project } of sizes) {
      const workspace = createRepos([files, files, files], project?.(mkdtempSync(join(scratch, 'project-'))));
      try {
        races.push({ label, samples: await race(workspace, program, rounds, label) });
      } finally {
        workspace.dispose();
      }
    }
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  const columns = ['Script', PEER.name, 'repoyoke, first', 'repoyoke, later', 'Peer over later', 'Peak memory'];
  const tableOf = ([job, title]) =>
    markdownTable(
      [title, ...columns],
      races.map(({ label, samples }) => [label, ...cells(samples.filter((sample) => sample.job === job))]),
    );
  return Object.entries(JOBS).map(tableOf).join('\n\n');
}

/** All take turns on the same repos, and each round another goes first. */
async function race(workspace, program, rounds, label) {
  const field = Object.entries({
    script: contenders.script(workspace),
    repoyoke: contenders.repoyoke(workspace),
    ...(program && { peer: contenders.peer(workspace, program) }),
  });
  const samples = [];
  for (let round = 0; round < rounds; round++) {
    console.error(`${label}: round ${round + 1} of ${rounds}`);
    for (const [name, contender] of field.map((_, at) => field[(at + round) % field.length])) {
      for (const job of Object.keys(JOBS)) {
        await contender.forget?.();
        // A baseline keeps nothing between tasks, so its later ones are like its first.
        for (const column of contender.forget ? ['first', 'later'] : [name]) {
          const task = `${column}-${job}-${round}`;
          workspace.moveBranches();
          samples.push({ column, job, ...(await contender[job](task)) });
          if (job === 'prepare') await contender.remove(task);
          else for (const repo of workspace.names) workspace.git(repo, 'cat-file', '-e', `main:src/m0/p1/${task}.ts`);
        }
      }
    }
  }
  return samples;
}

function cells(samples) {
  const [script, peer, first, later] = ['script', 'peer', 'first', 'later'].map((column) =>
    median(samples.filter((sample) => sample.column === column).map(({ ms }) => ms)),
  );
  return [
    duration(script),
    peer ? duration(peer) : 'not run',
    duration(first),
    duration(later),
    peer ? (peer / later).toFixed(1) : '',
    `${Math.max(...samples.map(({ megabytes }) => megabytes || 0)).toFixed(0)} MB`,
  ];
}
