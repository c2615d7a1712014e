import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as contenders from './contenders.js';
import { downloadDependencies, downloadPeer, PEER } from './downloads.js';
import { duration, markdownTable, verdict } from './markdown.js';
import { median } from './measure.js';
import { createRepos } from './repos.js';

/** Goals are repoyoke's time over the script's. */
export const SIZES = {
  small: { files: 2000, goals: { first: 0.95, later: 0.4, run: 0.5 } },
  large: { files: 20_000, goals: { first: 0.6, later: 0.12, run: 0.15 } },
  dependencies: { files: 2000, installs: true, goals: { first: 0.6, later: 0.05, run: 0.05 } },
};
const JOBS = { first: 'first prepare', later: 'later prepare', run: 'whole `run`' };
const MEMORY_GOAL_MB = 150;

export async function compare(sizes, rounds) {
  const scratch = mkdtempSync(join(tmpdir(), 'repoyoke-bench-'));
  const rows = [];
  try {
    const program = downloadPeer(scratch);
    for (const { files, installs, goals } of sizes) {
      const dependencies = installs ? downloadDependencies(scratch) : undefined;
      const label = `${files.toLocaleString('en')} files${installs ? ` and ${dependencies.count.toLocaleString('en')} installed` : ''}`;
      const workspace = createRepos([files, files, files], dependencies);
      try {
        const samples = await race(workspace, program, rounds, label);
        for (const [job, goal] of Object.entries(goals))
          rows.push([`${label}: ${JOBS[job]}`, ...cells(samples, job, goal)]);
      } finally {
        workspace.dispose();
      }
    }
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  const header = ['Three repos, each with', 'Script', PEER.name, 'repoyoke (range)', 'Over script', 'Goal'];
  return markdownTable([...header, 'Background CPU', `Peak memory (goal ${MEMORY_GOAL_MB} MB)`], rows);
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

function cells(samples, job, goal) {
  const values = (name, field = 'ms') => {
    const wanted = job === 'later' && name !== 'repoyoke' ? 'first' : job;
    return samples.filter((sample) => sample.name === name && sample.job === wanted).map((sample) => sample[field]);
  };
  const ours = values('repoyoke');
  const ratio = median(ours) / median(values('script'));
  const peak = Math.max(...values('repoyoke', 'megabytes'));
  return [
    duration(median(values('script'))),
    values('peer').length > 0 ? duration(median(values('peer'))) : 'not run',
    `${duration(median(ours))} (${duration(Math.min(...ours))} to ${duration(Math.max(...ours))})`,
    ratio.toFixed(ratio < 0.1 ? 3 : 2),
    verdict(ratio, goal),
    duration(median(values('repoyoke', 'backgroundMs'))),
    verdict(peak, MEMORY_GOAL_MB, `${peak.toFixed(0)} MB`),
  ];
}
