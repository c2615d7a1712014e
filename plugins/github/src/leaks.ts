import { RepoyokeError } from '@repoyoke/core';
import { plural, showCommand } from '@repoyoke/core/helpers';
import { mayName } from './hub.ts';
import type { Hub } from './hub.ts';
import type { Proposal } from './proposal.ts';
import type { Published } from './publish.ts';
import { countUnpushed } from './push.ts';
import { routeOf } from './remotes.ts';

/** What the user has agreed to push beside the task's own changes. */
export interface Consent {
  includeUnpushed: boolean;
  includeRecords: boolean;
}

/** A push takes the whole history of a commit along, and cannot be taken back. */
export async function refuseUnasked(
  published: Published,
  proposal: Proposal,
  consent: Consent,
  hub: Hub,
): Promise<void> {
  if (proposal.pull?.head.sha === proposal.commit) return;
  if (!consent.includeUnpushed) await refuseUnpushed(published, proposal);
  // Each round of work adds to the records, so the user is asked once for all.
  const agreed = published.task.storage<boolean>('github.include-records');
  if (consent.includeRecords) agreed.write(true);
  if (!agreed.read()) await refuseRecordsInPublic(published, proposal, hub);
}

async function refuseUnpushed({ task }: Published, { repo, route }: Proposal): Promise<void> {
  const count = await countUnpushed(task, repo, route);
  if (count === 0) return;
  const remote = route.base.name;
  throw new RepoyokeError(
    'refused',
    `The task starts from ${plural(count, 'commit')} of yours that ${remote} lacks. Nothing was pushed.`,
    {
      reason: 'unpushed',
      hints: [
        `To see them: ${showCommand(['git', '-C', repo.source, 'log', repo.base, '--not', `--remotes=${remote}`])}`,
        'Push them yourself, or have them go into the pull request:',
        `repoyoke pr ${task.id} --include-unpushed`,
      ],
    },
  );
}

/** The committed plan and result hold the prompt, and name the files of every repo. */
async function refuseRecordsInPublic(
  { task, issue }: Published,
  { repo, repository }: Proposal,
  hub: Hub,
): Promise<void> {
  if (!repo.isProject || !task.recordsFolder || repository.isPrivate !== false) return;
  const hidden = issue && !mayName(repository, issue.repository) ? [issue.url] : [];
  for (const other of task.repos) {
    const known = await hub.repositoryIfKnown(async () => (await routeOf(other, hub.context)).base);
    if (!mayName(repository, known)) hidden.push(other.name);
  }
  if (hidden.length === 0) return;
  throw new RepoyokeError(
    'refused',
    `It is public, and ${task.recordsFolder} in it tells of the private ${hidden.join(', ')}. Nothing was pushed.`,
    {
      reason: 'private',
      hints: [
        'With `records: false` in the config, later tasks commit no plan or result. To publish these:',
        `repoyoke pr ${task.id} --include-records`,
      ],
    },
  );
}
