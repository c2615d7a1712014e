import { openProject } from 'repoyoke';
import { duration, markdownTable } from './markdown.js';
import { settle, timeRepoyoke } from './measure.js';
import { createRepos } from './repos.js';
import { prepareTasks } from './start-up.js';
import { COMMAND_TOUR, LIBRARY_TOUR } from './tour.js';

/** Each grows the first in one direction. `files` has a number for each repo. */
export const SHAPES = {
  'scale-base': { label: '3 repos of 40 files', files: [40, 40, 40] },
  'scale-repos': { label: '30 repos', files: Array.from({ length: 30 }, () => 40) },
  'scale-20k': { label: '20,000 files in one', files: [40, 20_000, 40] },
  'scale-200k': { label: '200,000 files in one', files: [40, 200_000, 40] },
  'scale-tasks': { label: '500 open tasks', files: [40, 40, 40], tasks: 500 },
};

export async function scale(shapes) {
  const columns = [];
  for (const shape of shapes) columns.push(await tour(shape));
  const rows = [...columns[0].keys()].map((label) => [label, ...columns.map((column) => column.get(label))]);
  return markdownTable(['One run of', ...shapes.map(({ label }) => label)], rows);
}

async function tour({ label: shape, files, tasks = 0 }) {
  console.error(shape);
  const workspace = createRepos(files);
  const column = new Map();
  try {
    await prepareTasks(workspace, tasks);
    let peak = { megabytes: 0 };
    for (const { label, args, before, status } of COMMAND_TOUR) {
      before?.(workspace);
      const { ms, megabytes } = await timeRepoyoke(workspace, args, status);
      column.set(label, duration(ms));
      if (megabytes > peak.megabytes) peak = { megabytes, label };
    }
    column.set('Peak memory of any command', `${peak.megabytes.toFixed(0)} MB (${peak.label})`);

    const timeCall = async (name, call) => {
      const started = performance.now();
      const result = await call();
      column.set(`library: \`${name}\``, duration(performance.now() - started));
      await settle(workspace);
      return result;
    };
    const project = await timeCall('openProject', () => openProject({ cwd: workspace.project, env: workspace.env }));
    for (const [name, call] of Object.entries(LIBRARY_TOUR)) await timeCall(name, () => call(project));
    return column;
  } finally {
    workspace.dispose();
  }
}
