import { hash } from 'node:crypto';
import type { ValidationRun } from '../../contract/report.ts';
import { roomNeeds } from '../../room/needs.ts';
import { mapConcurrently } from '../../support/concurrency.ts';
import { showCommand } from '../../support/text.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { commandFailure } from '../../task/repo-command.ts';
import { TARGETS } from '../../task/targets.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import { Examination } from './examination.ts';
import { throwIfReleaseIsDue } from './release.ts';
import type { Outlook } from './trees-to-land.ts';

/** Names the trees of all repos, and how they are tested: a test in one repo may read another. */
function validationKey(task: OpenTask, outlooks: readonly Outlook[]): string {
  return hash(
    'sha256',
    JSON.stringify(
      outlooks.map(({ repo, tree }) => [repo.name, tree, task.delivers(repo), repo.validate, repo.setup, repo.folder]),
    ),
  );
}

/**
 * Validates the trees in a clean room, and throws unless they may land. Each repo is tested against its lockfile, and a
 * consumer also with the task's libraries linked in. False if there was nothing to run. The trees may hold the work of
 * `others` too, and a failure is then nobody's yet.
 */
export async function validate(
  task: OpenTask,
  outlooks: readonly Outlook[],
  others: OpenTask[] = [],
): Promise<boolean> {
  const { record } = task;
  const key = validationKey(task, outlooks);
  for (const member of [task, ...others])
    member.record.objections = member.record.objections.filter(({ guard }) => guard === TARGETS);
  if (record.validated === key) return false;
  const changed = await changedRepos(task, outlooks);
  if (!changed) return false;
  Object.assign(record, { validations: [], validated: null, validated_with: [], releases: [] });

  const exam = new Examination(task, outlooks, key);
  const plain = await exam.run(task.repos, { linked: false });
  const consumers = task.repos.filter((repo) => needsLinkedRun(task, repo, changed, plain));
  const linked = consumers.length > 0 ? await exam.run(consumers, { linked: true }) : [];
  if (others.length > 0) throwIfAnyFailed(task, [...plain, ...linked]);
  await judge(task, exam, { plain, linked, consumers });
  for (const member of [task, ...others]) {
    const { validations, links, releases } = structuredClone(record);
    const company = [task, ...others].filter((other) => other !== member).map(({ id }) => id);
    Object.assign(member.record, { validations, links, releases, validated: key, validated_with: company });
    member.save();
  }
  return true;
}

/** The repos that the landing would change. Undefined when that calls for no room. */
async function changedRepos(task: OpenTask, outlooks: readonly Outlook[]): Promise<string[] | undefined> {
  const changed: string[] = [];
  let isNeeded = task.repos.some((repo) => repo.validate.length > 0);
  await mapConcurrently(outlooks, async ({ repo, before, tree }) => {
    const changes = await repo.changesBetween(before, tree);
    if (changes.length === 0) return;
    changed.push(repo.name);
    if (!isNeeded && (await roomNeeds(task, repo, changes)).has('set-up')) isNeeded = true;
  });
  return isNeeded && changed.length > 0 ? changed : undefined;
}

/** A consumer whose own work stays behind is tested once that work lands. */
function needsLinkedRun(task: OpenTask, repo: Worktree, changed: string[], plain: ValidationRun[]): boolean {
  const { links } = task.record;
  if (!task.delivers(repo)) return false;
  const libraries = new Set([repo.name]);
  for (const name of libraries)
    for (const { consumer, library } of links) if (consumer === name) libraries.add(library);
  const published = links.filter(({ consumer, byPath }) => !byPath && libraries.has(consumer));
  if (published.length === 0) return false;
  libraries.delete(repo.name);
  const hasFailed = plain.some((run) => run.repo === repo.name && isOpenFailure(run));
  return hasFailed || (repo.validate.length > 0 && changed.some((name) => libraries.has(name)));
}

function isOpenFailure({ passed, excused }: ValidationRun): boolean {
  return !passed && !excused;
}

function throwIfAnyFailed(task: OpenTask, runs: ValidationRun[]): void {
  if (runs.some(isOpenFailure)) throw commandFailure(task, 'validation', runs.filter(isOpenFailure));
}

async function judge(
  task: OpenTask,
  exam: Examination,
  { plain, linked, consumers }: { plain: ValidationRun[]; linked: ValidationRun[]; consumers: Worktree[] },
): Promise<void> {
  const { record } = task;
  const failsIn = (runs: ValidationRun[], name: string): boolean =>
    runs.some((run) => run.repo === name && isOpenFailure(run));
  const passOnlyLinked = consumers
    .map(({ name }) => name)
    .filter((name) => failsIn(plain, name) && !failsIn(linked, name));
  for (const run of plain) if (isOpenFailure(run) && passOnlyLinked.includes(run.repo)) run.excused = 'release';
  record.releases = record.links.filter(
    ({ consumer, byPath, unreleased }) => !byPath && (unreleased || passOnlyLinked.includes(consumer)),
  );

  const failedPlain = plain.filter(isOpenFailure);
  const failedOnlyLinked = linked.filter((run) => isOpenFailure(run) && !failsIn(plain, run.repo));
  await exam.tryOnBase(failedPlain, { linked: false });
  await exam.tryOnBase(failedOnlyLinked, { linked: true });
  for (const run of failedOnlyLinked.filter((failure) => failure.fails_on_base)) {
    run.excused = 'base';
    task.warn(`${run.repo}: ${run.command} fails with its libraries linked in, and does so without this task too.`);
  }

  const failed = [...failedPlain, ...failedOnlyLinked].filter(isOpenFailure);
  if (failed.length === 0) return throwIfReleaseIsDue(task, exam.trees);
  const acceptable = failed.filter((run) => run.fails_on_base || run.linked).map((run) => exam.findingFor(run));
  record.objections.push(...acceptable);
  const ways = acceptable.map(({ id }) => showCommand(['repoyoke', 'accept', task.id, id]));
  throw commandFailure(task, 'validation', failed, ways);
}
