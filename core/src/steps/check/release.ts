import { hash } from 'node:crypto';
import type { Finding } from '../../contract/task.ts';
import { RepoyokeError } from '../../errors.ts';
import { listSome, showCommand } from '../../support/text.ts';
import { RELEASE } from '../../task/lifecycle.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { stillOpen } from './guards.ts';

/** A consumer that works only with the task's library would break its integration branch until that is published. */
export async function throwIfReleaseIsDue(task: OpenTask, trees: string): Promise<void> {
  const { id, record } = task;
  const findings = task.repos.flatMap((repo): Finding[] => {
    const needed = record.releases.filter(({ consumer }) => consumer === repo.name);
    if (needed.length === 0 || !task.delivers(repo)) return [];
    const packages = listSome(
      needed.map(({ package: name, library }) => (name === library ? name : `${name} (${library})`)),
    );
    const message = `${repo.name} needs the task's version of ${packages}, which is not published.`;
    // A pull request can wait for the release.
    if (repo.integration === 'branch') {
      task.warn(message);
      return [];
    }
    return [
      {
        id: repo.label(RELEASE),
        guard: RELEASE,
        message,
        repo: repo.name,
        kind: 'state',
        fingerprint: hash('sha256', trees),
      },
    ];
  });
  const open = stillOpen(task, findings);
  if (open.length === 0) return;
  record.objections.push(...open);
  const ids = open.map((finding) => finding.id);
  const unlanded = await librariesToLand(task);
  throw new RepoyokeError(
    'blocked',
    [`${id} is blocked by ${listSome(ids)}.`, ...open.map(({ message }) => message)].join('\n'),
    {
      reason: RELEASE,
      hints: [
        ...(unlanded.length > 0 ? [`repoyoke merge ${id} --repos ${unlanded.join(',')}`] : []),
        "Once it has landed, publish it, bump it in the task's worktree, and go on:",
        `repoyoke resume ${id}`,
        'Or land all of it now:',
        showCommand(['repoyoke', 'accept', id, ...ids]),
      ],
    },
  );
}

/** A library may have landed ahead, or have had the change before the task. */
async function librariesToLand(task: OpenTask): Promise<string[]> {
  const names: string[] = [];
  for (const repo of task.repos.filter(({ name }) => task.record.releases.some(({ library }) => library === name))) {
    const { tree } = await repo.snapshots.take();
    if ((await repo.changesBetween(repo.record.landed?.tip ?? repo.base, tree)).length > 0) names.push(repo.name);
  }
  return names;
}
