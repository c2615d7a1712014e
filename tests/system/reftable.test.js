import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { failure, fixture } from '../support/fixture.js';

/** NEW_GIT names the folder of a later git than the system's. */
const PATH = [process.env.NEW_GIT, process.env.PATH].filter(Boolean).join(':');
const version = execFileSync('git', ['version'], { env: { PATH }, encoding: 'utf8' }).split(' ')[2];

test.runIf(version.localeCompare('2.47', 'en', { numeric: true }) >= 0)(
  "with a reftable, reflogs, a cherry-pick and another git's lock count as they do with files",
  async () => {
    const w = fixture({ products: [] });
    w.env.PATH = PATH;
    w.git('project', 'refs', 'migrate', '--ref-format=reftable');
    const agent =
      'echo a > README.md; git stash -q; git commit -q --allow-empty -m Mine; git reset -q HEAD~; echo x > x';
    const project = await w.open({ agent });
    const { warnings } = await project.agent((await project.prepare('T-1')).task, {
      provider: 'command',
      prompt: 'Work',
    });
    expect(warnings.join()).toMatch(/made and undone.*stashed|stashed.*made and undone/);

    const other = spawn('git', ['update-ref', '--stdin'], { cwd: w.project, env: w.env });
    other.stdin.write('start\nupdate refs/heads/other main\nprepare\n');
    await once(other.stdout, 'data');
    setTimeout(() => other.stdin.end('commit\n'), 3000);
    await project.commit('T-1');

    const picked = w.commit('project', { 'README.md': 'one\n' });
    w.commit('project', { 'README.md': 'two\n' });
    expect(() => w.git('project', 'cherry-pick', picked)).toThrow(/could not apply/);
    expect((await failure(project.merge('T-1'))).message).toContain('a cherry-pick is under way');
    w.git('project', 'cherry-pick', '--abort');

    await project.sync('T-1');
    writeFiles(w.worktree('T-1', 'project'), { y: 'y\n' });
    expect((await project.resume('T-1')).state).toBe('done');
  },
);
