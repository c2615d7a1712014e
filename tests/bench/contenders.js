import { WITHOUT_NETWORK } from './downloads.js';
import { time, timeRepoyoke } from './measure.js';
import { AGENT } from './repos.js';

// Each contender times `prepare` and `run` for a task, and can `remove` a prepared one.

const COMMIT = 'git add -A; git commit -qm "$REPOYOKE_TASK"';

/** A baseline is a shell script that goes through the repos one after another, in `$source` or in `$worktree`. */
function baseline(workspace, { create, merge, remove, place, prefix = [], env = {} }) {
  const eachRepo = (body) =>
    `for name in ${workspace.names.join(' ')}; do source="$ROOT/$name"; worktree=${place}; cd "$source"; ${body}; done`;
  const prepare = eachRepo(`${create}; cd "$worktree"; ${workspace.setUp}`);
  const edit = eachRepo(`cd "$worktree"; ${AGENT.replace('../*/', '.')}`);
  const timed =
    (...steps) =>
    (task) =>
      time([...prefix, 'sh', '-ec', steps.join('\n')], {
        cwd: workspace.root,
        env: { ...workspace.env, ...env, ROOT: workspace.root, REPOYOKE_TASK: task },
      });
  return {
    prepare: timed(prepare),
    remove: timed(eachRepo(remove)),
    run: timed(prepare, edit, eachRepo(`cd "$worktree"; ${COMMIT}; ${merge}; cd "$source"; ${remove}`)),
  };
}

export function script(workspace) {
  return baseline(workspace, {
    place: '"$ROOT/script/$REPOYOKE_TASK/$name"',
    create: 'git worktree add -q -b "$REPOYOKE_TASK" "$worktree" main',
    merge: 'git -C "$source" merge -q "$REPOYOKE_TASK"',
    // Forced, which spares it a look at every file.
    remove: 'git worktree remove --force "$worktree"; git branch -qd "$REPOYOKE_TASK"',
  });
}

export function peer(workspace, program) {
  return baseline(workspace, {
    prefix: WITHOUT_NETWORK,
    env: { WT: program },
    place: '$(echo "$HOME"/.agent-worktree/workspaces/"$name"-*/"$REPOYOKE_TASK")',
    create: '"$WT" new "$REPOYOKE_TASK"; worktree=$(echo $worktree)',
    merge: '"$WT" merge',
    remove: '"$WT" rm --force "$REPOYOKE_TASK"',
  });
}

export function repoyoke(workspace) {
  return {
    prepare: (task) => timeRepoyoke(workspace, ['prepare', task]),
    remove: (task) => timeRepoyoke(workspace, ['remove', task]),
    run: (task) => timeRepoyoke(workspace, ['run', task, '--prompt', 'Change each repo']),
    forget: () => timeRepoyoke(workspace, ['prune', '--spares']),
  };
}
