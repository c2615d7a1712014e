import { execFileSync } from 'node:child_process';
import { closeSync, openSync, rmSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { createWorkspace } from 'repoyoke/testing';

const FILES_PER_FOLDER = 20;
const FOLDERS_PER_MODULE = 25;
const FILES_PER_COMMIT = 10;

/** Edits a file and adds one in each worktree of a task, from the project's. */
export const AGENT = `for repo in ../*/; do
  echo "// $REPOYOKE_TASK" >> "$repo/src/m0/p0/f0.ts"; echo new > "$repo/src/m0/p1/$REPOYOKE_TASK.ts"
done`;

function pathOf(number) {
  const folder = Math.floor(number / FILES_PER_FOLDER);
  return `src/m${Math.floor(folder / FOLDERS_PER_MODULE)}/p${folder}/f${number}.ts`;
}

/** About 2 kB, and unlike any other file. */
function contentOf(number, version) {
  return `export const value${number} = compute(${number}, ${version});\n`.repeat(50);
}

/** Through a file: the library is timed in this process, and a process that has grown is slow to start others. */
function fill(workspace, name, count) {
  const stream = join(workspace.root, 'import');
  const file = openSync(stream, 'w');
  writeSync(file, 'commit refs/heads/main\ncommitter T <t@example.invalid> 0 +0000\ndata 0\nfrom refs/heads/main^0\n');
  for (let number = 0; number < count; number++) {
    const content = contentOf(number, 0);
    writeSync(file, `M 100644 inline ${pathOf(number)}\ndata ${content.length}\n${content}\n`);
  }
  closeSync(file);
  const input = openSync(stream, 'r');
  execFileSync('git', ['fast-import', '--quiet'], { cwd: workspace.repo(name), env: workspace.env, stdio: [input] });
  closeSync(input);
  rmSync(stream);
  workspace.git(name, 'reset', '--quiet', '--hard');
}

/** Packed repos with the given numbers of files, the first of them the project, and default settings. */
export function createRepos(fileCounts, { files = {}, env = {}, setUp = ':', warm } = {}) {
  const names = fileCounts.map((_, number) => (number === 0 ? 'project' : `app${number}`));
  const workspace = createWorkspace({
    prefix: 'repoyoke-bench-',
    products: names.slice(1),
    files: Object.fromEntries(names.map((name) => [name, files])),
    config: { provider: 'command', plugins: { command: { run: ['sh', '-ec', AGENT] } } },
  });
  Object.assign(workspace.env, env);
  warm?.(workspace.home);

  names.forEach((name, at) => fill(workspace, name, fileCounts[at]));

  let version = 0;
  /** Commits changes to files all over each repo, as colleagues would. The agent's file is not among them. */
  function moveBranches() {
    version += 1;
    names.forEach((name, at) => {
      const numbers = Array.from(
        { length: FILES_PER_COMMIT },
        (_, step) => 1 + (((version * FILES_PER_COMMIT + step) * 7919) % (fileCounts[at] - 1)),
      );
      workspace.commit(name, Object.fromEntries(numbers.map((number) => [pathOf(number), contentOf(number, version)])));
    });
  }
  /** Gives every repo these validations, and the agent this script. */
  function configure(validate, agent = AGENT) {
    const repos = names.slice(1).map((name) => ({ name, path: `../${name}`, validate }));
    workspace.configure({ repos, validate, provider: 'command', plugins: { command: { run: ['sh', '-ec', agent] } } });
  }
  return { ...workspace, names, setUp, moveBranches, configure };
}
