import { openProject } from 'repoyoke';
import { duration, markdownTable } from './markdown.js';
import { BIN, median, settle, time } from './measure.js';
import { createRepos } from './repos.js';

const TASKS = 50;
const RUNS_PER_ROUND = 10;

const COMMANDS = [
  { label: '`node -e 0`', args: ['-e', '0'] },
  { label: '`repoyoke --help`', args: [BIN, '--help'] },
  { label: `\`repoyoke status\`, ${TASKS} tasks`, args: [BIN, 'status'] },
];

export async function prepareTasks(workspace, count) {
  const project = await openProject({ cwd: workspace.project, env: workspace.env });
  for (let number = 0; number < count; number++) await project.prepare(`open-${number}`);
  await settle(workspace);
}

export async function startUp(rounds) {
  console.error('start-up');
  const workspace = createRepos([40, 40, 40]);
  try {
    await prepareTasks(workspace, TASKS);
    const options = { cwd: workspace.project, env: workspace.env };
    const runs = Array.from({ length: rounds * RUNS_PER_ROUND }, () =>
      COMMANDS.map(({ args }) => time([process.execPath, ...args], options).ms),
    );
    const medians = COMMANDS.map((_, at) => median(runs.map((run) => run[at])));
    const rows = COMMANDS.map(({ label }, at) => {
      const ratio = medians[at] / medians[0];
      return [label, duration(medians[at]), ratio.toFixed(2)];
    });
    return markdownTable(['Start-up', 'Time', 'Over bare Node'], rows);
  } finally {
    workspace.dispose();
  }
}
