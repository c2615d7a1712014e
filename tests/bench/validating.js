import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { duration, markdownTable } from './markdown.js';
import { median, timeRepoyoke } from './measure.js';
import { npmPlain } from './projects.js';
import { createRepos } from './repos.js';

const TASKS = 8;
const FAILED_VALIDATION = 5;

/** What the clean room and the sandbox add to a task, and how long a batch takes. */
export async function validating(rounds) {
  console.error('validating');
  const rows = [...(await roomCost(rounds)), ...(await batches(rounds))];
  return markdownTable(
    ['Three repos', 'Time'],
    rows.map(([label, times]) => [label, duration(median(times))]),
  );
}

async function roomCost(rounds) {
  const scratch = mkdtempSync(join(tmpdir(), 'repoyoke-bench-'));
  const workspace = createRepos([2000, 2000, 2000], npmPlain(scratch));
  const [added, confined] = [[], []];
  try {
    for (let round = 0; round <= rounds; round++) {
      const run = (name, validate) => {
        // The agent takes a moment, as any real one does.
        workspace.configure(validate, 'sleep 1; for repo in ../*/; do echo new > "$repo/$REPOYOKE_TASK"; done');
        return timeRepoyoke(workspace, ['run', `${name}-${round}`, '--prompt', 'Change each repo', '--json']);
      };
      const [without, within] = [await run('without', []), await run('within', ['true'])];
      // The first round only fills the room.
      if (round === 0) continue;
      added.push(within.ms - without.ms);
      confined.push(median(JSON.parse(within.stdout).validations.map((validation) => validation.duration_ms)));
    }
  } finally {
    workspace.dispose();
    rmSync(scratch, { recursive: true, force: true });
  }
  return [
    ['What a warm room and a validation `true` in each add to a task with kept npm installs', added],
    ['One of those validations, confined, while the other two run', confined],
  ];
}

async function batches(rounds) {
  const workspace = createRepos([40, 40, 40]);
  workspace.configure(
    ['sleep 3; ! ls *-bad'],
    'sleep 3; for repo in ../*/; do echo new > "$repo/$REPOYOKE_TASK"; done',
  );
  const [good, bad] = [[], []];
  const batch = async (name, badOne) => {
    const tasks = Array.from({ length: TASKS }, (_, n) => ({
      id: `${name}-${n}${n === badOne ? '-bad' : ''}`,
      prompt: 'Add a file',
    }));
    writeFileSync(join(workspace.root, 'batch.json'), JSON.stringify(tasks));
    return (
      await timeRepoyoke(workspace, ['batch', '../batch.json', '--jobs', String(TASKS)], badOne ? FAILED_VALIDATION : 0)
    ).ms;
  };
  try {
    for (let round = 0; round < rounds; round++) {
      good.push(await batch(`good-${round}`));
      bad.push(await batch(`mixed-${round}`, 1 + ((round * 3) % (TASKS - 1))));
    }
  } finally {
    workspace.dispose();
  }
  return [
    [`A batch of ${TASKS} at once: a 3 s agent, and a 3 s validation in each repo`, good],
    ['The same with one bad task', bad],
  ];
}
