import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { scriptedAgent, writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { fixture } from '../support/fixture.js';
import { read, REPOS, until } from '../support/state.js';

/** The first line of each prompt is the script that the agent runs. */
const OBEYS = ['--plugin', scriptedAgent('read -r line || true; eval "$line"')];
const EDIT = 'for repo in . ../app1 ../app2; do echo x > $repo/$REPOYOKE_TASK.txt; done';

test('15 tasks with needs, a conflict, a block and a SIGKILL end with exactly the right ones landed', async () => {
  const w = fixture({ config: { provider: 'command' } });
  const tasks = Array.from({ length: 10 }, (_, n) =>
    n % 5 === 4
      ? {
          id: `T-${n}`,
          needs: [`T-${n - 1}`, `T-${n - 4}`],
          prompt: `test -e ../app1/T-${n - 1}.txt; test -e T-${n - 4}.txt; ${EDIT}`,
        }
      : { id: `T-${n}`, prompt: EDIT },
  );
  const waitFor = (file) => `until test -e '${file}'; do sleep 0.05; done`;
  tasks.unshift(
    {
      id: 'loser',
      prompt: `touch "$HOME/started"; ${waitFor(w.repo('app1', 'winner.txt'))}; echo loser > ../app1/README.md; ${EDIT}`,
    },
    { id: 'winner', prompt: `${waitFor(join(w.home, 'started'))}; echo winner > ../app1/README.md; ${EDIT}` },
    { id: 'blocked', prompt: `echo x > ../app2/.npmrc; ${EDIT}` },
    { id: 'after-blocked', needs: ['blocked'], prompt: EDIT },
    { id: 'after-after', needs: ['after-blocked', 'T-0'], prompt: EDIT },
  );
  writeFiles(w.root, { 'tasks.json': JSON.stringify(tasks) });
  const args = ['batch', '../tasks.json', '--jobs', '4', ...OBEYS];

  const first = w.start(args);
  await until(() => readdirSync(w.repo('app1')).length > 6 || first.child.exitCode !== null);
  first.child.kill('SIGKILL');
  expect((await first.done).signal).toBe('SIGKILL');
  const second = await w.json(args);

  expect(second.code).toBe(6);
  expect(second.tasks.filter(({ state }) => state !== 'done').map(({ task, state }) => [task, state])).toEqual([
    ['loser', 'conflict'],
    ['blocked', 'blocked'],
  ]);
  expect(second.skipped).toEqual([
    { task: 'after-blocked', reason: 'It needs blocked.' },
    { task: 'after-after', reason: 'It needs after-blocked.' },
  ]);
  const landed = tasks.map(({ id }) => id).filter((id) => /^T-|winner/.test(id));
  for (const repo of REPOS) {
    expect(w.git(repo, 'ls-files', '*.txt').split('\n')).toEqual(landed.map((id) => `${id}.txt`).sort());
    expect(w.git(repo, 'log', '--no-merges', '--format=%h', '--', '*.txt').split('\n')).toHaveLength(landed.length);
    expect(w.git(repo, 'status', '--porcelain')).toBe('');
  }
  expect(readdirSync(w.base).sort()).toEqual(['.repoyoke', 'blocked', 'loser']);
});

test('the whole list is checked before anything starts', async () => {
  const w = fixture({ config: { provider: 'command' } });
  const problems = async (text) => {
    writeFiles(w.root, { 'tasks.yaml': text });
    const { code, error } = await w.json(['batch', '../tasks.yaml']);
    expect(code).toBe(2);
    return error.message;
  };

  const all = await problems(`
- { id: a, prompt: x, needs: [b] }
- { id: b, prompt: x, needs: [a] }
- { id: third, prompt: x, needs: [thrid], repos: [app3] }
- { id: a/b, prompt: x, provider: comand }
- { id: third, prompt: x }`);

  for (const part of [
    'a -> b -> a',
    '"thrid", which is not in the batch',
    'no repo "app3"',
    'cannot be a task id',
    'Did you mean "command"',
    'used twice',
  ]) {
    expect(all).toContain(part);
  }
  expect(await problems('- { id: a, promt: x }')).toContain('[0].promt: unknown key. Did you mean "prompt"?');
  expect(await problems('- { id: a, prompt_file: gone.md }')).toContain('gone.md does not exist');
  expect(await problems(JSON.stringify(Array.from({ length: 1001 }, (_, id) => ({ id, prompt: 'x' }))))).toContain(
    '1000',
  );
  expect(existsSync(w.base)).toBe(false);
});

/** A provider that notes each start, reports usage, and runs `script`. */
const provider = (name, script) => `export default {
  name: '${name}', apiVersion: 1, provider: { command: 'sh' },
  apply(hooks) {
    hooks.buildProviderArgs.tap('${name}', (launch, { provider }) => provider !== '${name}' ? launch : {
      ...launch,
      args: ['-ec', ${JSON.stringify(`echo "$REPOYOKE_TASK" >> "$HOME/starts"; ${script}; echo used`)}],
      readLine: (line) => [line === '429' ? { type: 'failure', kind: 'rate-limit', text: line } : { type: 'usage', input_tokens: 600, cost_usd: 0.25 }],
    });
  },
};`;

test('a rate-limited provider is backed off while another goes on, and the summary adds up usage', async () => {
  const w = fixture({ products: [] });
  writeFiles(w.root, {
    'limited.mjs': provider(
      'limited',
      `test -e '${w.repo('project', 'free')}' || { echo 429; exit 1; }; echo x > "$REPOYOKE_TASK"`,
    ),
    'free.mjs': provider('free', 'echo x > free'),
    'prompt.md': '\ufeffFrom a file\r\n',
    'tasks.yaml': '- { id: 1, provider: limited, prompt_file: prompt.md }\n- { id: 2, provider: free, prompt: Go }\n',
  });

  const { code, stdout, stderr } = await w.cli([
    'batch',
    '../tasks.yaml',
    '--jobs',
    '1',
    '--backoff',
    '1s',
    '--plugin',
    '../limited.mjs',
    '--plugin',
    '../free.mjs',
  ]);

  expect(code).toBe(0);
  expect(read(w.home, 'starts')).toBe('1\n2\n1\n');
  expect(stderr).toContain('1  backing off');
  expect(stdout).toContain('2 of 2 tasks delivered; 1,200 tokens, $0.50.');
  expect(w.git('project', 'log', '--no-merges', '--format=%s', '--', '1')).toBe('From a file');
});

test('a trial compares providers from the same bases and lands nothing until one is merged', async () => {
  const w = fixture({ config: { validate: ['! grep -q wrong ../app1/answer'] } });
  const scripts = {
    good: 'echo right > ../app1/answer',
    bad: 'echo wrong > ../app1/answer',
    bold: 'echo x > ../app2/.npmrc',
  };
  for (const [name, script] of Object.entries(scripts)) writeFiles(w.root, { [`${name}.mjs`]: provider(name, script) });
  const flags = Object.keys(scripts).flatMap((name) => ['--plugin', `../${name}.mjs`, '--provider', name]);

  const { code, stdout } = await w.cli(['trial', 'T-1', '--prompt', 'Answer', ...flags]);

  expect(code).toBe(0);
  expect(stdout).toMatch(
    /task +T-1-good +T-1-bad +T-1-bold\nstate +ready +failed \(validation\) +blocked\nfindings +- +- +app2:.npmrc\nvalidations +1 of 1 passed +0 of 1 passed/,
  );
  expect(stdout).toContain('next: repoyoke merge T-1-good\nnext: repoyoke remove T-1-bad --force');
  const { tasks } = await w.json(['status']);
  expect(new Set(tasks.map(({ repos }) => repos.map(({ base }) => base).join())).size).toBe(1);
  expect(existsSync(w.repo('app1', 'answer'))).toBe(false);

  expect((await w.cli(['merge', 'T-1-good'])).code).toBe(0);
  expect(read(w.repo('app1', 'answer'))).toBe('right\n');
});
