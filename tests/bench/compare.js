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
const JOBS = { first: 'first `prepare`', later: 'later `prepare`', run: 'whole `run`' };

export async function compare(sizes, rounds) {
  const scratch = mkdtempSync(join(tmpdir(), 'repoyoke-bench-'));
  const rows = [];
  try {
    const program = downloadPeer(scratch);
    for (const { label, files, project } of sizes) {
      const workspace = createRepos([files, files, files], project?.(mkdtempSync(join(scratch, 'project-'))));
      try {
        const samples = await race(workspace, program, rounds, label);
        for (const [job, name] of Object.entries(JOBS)) rows.push([`${label}: ${name}`, ...cells(samples, job)]);
      } finally {
        workspace.dispose();
      }
    }
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  return markdownTable(
    ['Three repos, each with', 'Script', PEER.name, 'repoyoke', 'Times as fast as the peer', 'Peak memory'],
    rows,
  );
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
      await contender.forget?.();
      // A baseline keeps nothing between tasks, so its later prepare is its first.
      for (const job of contender.forget ? ['first', 'later', 'run'] : ['first', 'run']) {
        const task = `${name}-${job}-${round}`;
        workspace.moveBranches();
        samples.push({ name, job, ...(await (job === 'run' ? contender.run(task) : contender.prepare(task))) });
        if (job !== 'run') await contender.remove(task);
        else for (const repo of workspace.names) workspace.git(repo, 'cat-file', '-e', `main:src/m0/p1/${task}.ts`);
      }
    }
  }
  return samples;
}

function cells(samples, job) {
  const values = (name, field = 'ms') => {
    const wanted = job === 'later' && name !== 'repoyoke' ? 'first' : job;
    return samples.filter((sample) => sample.name === name && sample.job === wanted).map((sample) => sample[field]);
  };
  const [script, peer, ours] = ['script', 'peer', 'repoyoke'].map((name) => median(values(name)));
  const peak = `${Math.max(...values('repoyoke', 'megabytes')).toFixed(0)} MB`;
  return [
    duration(script),
    peer ? duration(peer) : 'not run',
    duration(ours),
    peer ? (peer / ours).toFixed(1) : '',
    peak,
  ];
}
