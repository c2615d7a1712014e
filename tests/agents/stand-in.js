import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { fixture } from '../support/fixture.js';

export const COMMANDS = {
  claude: 'claude',
  codex: 'codex',
  copilot: 'copilot',
  opencode: 'opencode',
  antigravity: 'agy',
};

/** How each CLI says that it has finished. */
const FINISHED = {
  claude: { type: 'result', subtype: 'success' },
  codex: { type: 'turn.completed', usage: {} },
  copilot: { type: 'result', exitCode: 0 },
  opencode: { type: 'step_finish', part: { reason: 'stop', tokens: { input: 0, output: 0 } } },
  antigravity: { status: 'SUCCESS' },
};

/** Records how it was started, prints what the test has laid out for it, and changes a file. In an
 * interactive run, the instructions stand for its input. */
const RECORDER = `#!/bin/sh
case "$1" in
  --version) echo "Stand-in 9.8.7."; echo "$PWD $REPOYOKE_TASK" > "$STAND_IN/version-call"; exit ;;
  sandbox) exec bwrap ;;
esac
printf '%s\\0' "$@" > "$STAND_IN/args"
env -0 > "$STAND_IN/env"
cat \${REPOYOKE_INSTRUCTIONS:+"$REPOYOKE_INSTRUCTIONS"} > "$STAND_IN/stdin"
cat "$STAND_IN/stdout"; cat "$STAND_IN/stderr" >&2
echo more >> work.txt
exit "$(cat "$STAND_IN/exit")"
`;

const BUBBLEWRAPS = {
  // It confines nothing: tests/providers has the real one.
  working: '#!/bin/sh\nwhile [ $# -gt 0 ] && [ "$1" != -- ]; do shift; done\n[ $# -eq 0 ] || { shift; exec "$@"; }\n',
  blocked: '#!/bin/sh\necho "bwrap: No permissions to create new namespace" >&2\nexit 1\n',
};

const TOOLS = ['git', 'sh', 'cat', 'env', 'rm', 'head', 'tr'];

/** On other systems there is no bubblewrap, whatever PATH holds, and claude and codex always confine themselves. */
export const LINUX = process.platform === 'linux';

/** A workspace whose PATH has a recording stand-in for each agent CLI, and none of this machine's. */
export function standIns({ bwrap = 'working', socat = true, commands = Object.values(COMMANDS), ...options } = {}) {
  const w = fixture({ sandbox: true, products: ['app1'], ...options });
  const [bin, records] = [join(w.root, 'bin'), join(w.root, 'stand-in')];
  mkdirSync(bin);
  const found = execFileSync('sh', ['-c', 'for tool; do command -v "$tool"; done', 'sh', ...TOOLS], {
    encoding: 'utf8',
  });
  for (const [at, path] of found.trim().split('\n').entries()) symlinkSync(path, join(bin, TOOLS[at]));
  writeFiles(bin, {
    ...Object.fromEntries(commands.map((name) => [name, RECORDER])),
    ...(bwrap && { bwrap: BUBBLEWRAPS[bwrap] }),
    ...(socat && { socat: '#!/bin/sh\n' }),
  });
  Object.assign(w.env, { PATH: bin, STAND_IN: records });
  const read = (name) => readFileSync(join(records, name), 'utf8');
  const fields = (name) => read(name).split('\0').slice(0, -1);
  const asLines = (items) =>
    items.map((item) => `${typeof item === 'string' ? item : JSON.stringify(item)}\n`).join('');

  /** One agent run in task T-1. Gives what the stand-in got, and the report whether or not the run failed. */
  async function agent(
    provider,
    { options = {}, plugins = [], env, stdout = [FINISHED[provider] ?? ''], stderr = [], exit = 0, ...rest } = {},
  ) {
    writeFiles(records, {
      stdout: asLines(stdout),
      stderr: asLines(stderr),
      exit: String(exit),
      args: '',
      env: '',
      stdin: '',
    });
    const progress = [];
    const project = await w.open({
      env,
      plugins: [`${provider}=${JSON.stringify(options)}`, ...plugins],
      onProgress: (event) => event.type === 'agent' && progress.push(event.text),
    });
    if (!existsSync(w.worktree('T-1', 'project'))) await project.prepare('T-1');
    const ended = await project.agent('T-1', { provider, prompt: 'Do the task', ...rest }).then(
      (report) => ({ report }),
      (error) => ({ error, report: error.report }),
    );
    const variables = Object.fromEntries(fields('env').map((entry) => entry.split(/=(.*)/s, 2)));
    return {
      ...ended,
      run: ended.report?.agent_runs.at(-1),
      progress,
      args: fields('args'),
      env: variables,
      stdin: read('stdin'),
    };
  }

  return { ...w, agent, read };
}

export function valueOf(args, flag) {
  return args.includes(flag) ? args[args.indexOf(flag) + 1] : undefined;
}
