import { hash } from 'node:crypto';
import type { CommandRun, ValidationRun } from '../../contract/report.ts';
import type { Finding } from '../../contract/task.ts';
import type { Tip } from '../../git/refs.ts';
import type { Contents } from '../../room/furnishing.ts';
import { furnishRoom } from '../../room/room.ts';
import { mapConcurrently } from '../../support/concurrency.ts';
import { plural, showCommand } from '../../support/text.ts';
import { VALIDATIONS } from '../../task/lifecycle.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { labelOf, type Worktree } from '../../worktree/worktree.ts';
import { stillOpen } from './guards.ts';
import { runSuites } from './run-suites.ts';
import { commitOf, type Outlook } from './trees-to-land.ts';

const MOST_FAILURES_KEPT = 500;

/** One command tries each failure on the same bases only once. */
const verdictsOnBase = new WeakMap<OpenTask, Map<string, boolean>>();

/** The runs of the validations on one set of trees, and on the bases that those would replace. */
export class Examination {
  /** What an accepted finding is bound to. */
  readonly trees: string;
  readonly #task: OpenTask;
  readonly #outlooks: readonly Outlook[];
  readonly #key: string;

  constructor(task: OpenTask, outlooks: readonly Outlook[], key: string) {
    this.trees = outlooks.map(({ tree }) => tree).join();
    this.#task = task;
    this.#outlooks = outlooks;
    this.#key = key;
  }

  /** Runs the repos' validations, and adds them to the record. */
  async run(repos: readonly Worktree[], { linked }: { linked: boolean }): Promise<ValidationRun[]> {
    const task = this.#task;
    const contents = await this.#contents(async (outlook) => ({ commit: await commitOf(outlook), tree: outlook.tree }));
    const room = await furnishRoom(task, { contents, use: 'validation', held: this.#key, linked });
    task.record.links = room.links;
    const marked = (run: CommandRun): ValidationRun => (linked ? { ...run, linked } : run);
    const failsPlain = (name: string): boolean =>
      task.record.validations.some(({ repo, passed, excused }) => repo === name && !passed && !excused);
    // The base may yet excuse a failure that shows only linked, and the later commands must then have run.
    const goesOn = (run: CommandRun): boolean => this.#isAccepted(marked(run)) || (linked && !failsPlain(run.repo));
    const runs = (await runSuites(task, room, { repos, label: linked ? 'linked' : '', goesOn })).map(marked);
    for (const run of runs) this.#record(run);
    task.save();
    return runs;
  }

  /** Marks each of these failures with whether the integration branches have it without the task. */
  async tryOnBase(failures: ValidationRun[], { linked }: { linked: boolean }): Promise<void> {
    const task = this.#task;
    const known = verdictsOnBase.get(task) ?? verdictsOnBase.set(task, new Map()).get(task)!;
    const keyOf = ({ repo, command }: ValidationRun): string =>
      JSON.stringify([this.#outlooks.map(({ before }) => before), repo, command, linked]);
    const untried = failures.filter((failure) => !known.has(keyOf(failure)));
    const failedThere = untried.length > 0 ? await this.#failuresOnBase(untried, linked) : [];
    for (const failure of untried)
      known.set(
        keyOf(failure),
        failedThere.some((run) => keyOf(run) === keyOf(failure)),
      );
    for (const failure of failures) failure.fails_on_base = known.get(keyOf(failure));
  }

  async #failuresOnBase(failures: ValidationRun[], linked: boolean): Promise<CommandRun[]> {
    const task = this.#task;
    const contents = await this.#contents(async ({ repo, before }) => ({
      commit: before,
      tree: await repo.history.treeOf(before),
    }));
    const room = await furnishRoom(task, { contents, use: 'validation', held: 'base', linked });
    const failureOf = ({ name }: Worktree): ValidationRun | undefined => failures.findLast(({ repo }) => repo === name);
    const isValidation = (repo: Worktree): boolean =>
      repo.validate.some((spec) => task.redact(showCommand(spec)) === failureOf(repo)?.command);
    const runs = await runSuites(task, room, {
      repos: task.repos.filter(isValidation),
      label: 'base',
      goesOn: () => true,
      upTo: (repo) => failureOf(repo)!.command,
    });
    return [...room.failures.values(), ...runs].filter(({ passed }) => !passed);
  }

  findingFor({ repo, command, linked }: ValidationRun): Finding {
    return {
      id: labelOf(repo, 'validate'),
      guard: VALIDATIONS,
      message: `${command} fails ${linked ? "with the task's libraries linked in" : 'on the base too'}.`,
      repo,
      kind: 'state',
      fingerprint: hash('sha256', JSON.stringify([this.trees, repo, command, linked === true])),
    };
  }

  /** A failure that is accepted against the lockfile is the same failure when linked. */
  #isAccepted(run: ValidationRun): boolean {
    const findings = [run, { ...run, linked: false }].map((either) => this.findingFor(either));
    return stillOpen(this.#task, findings).length < findings.length;
  }

  #record(run: ValidationRun): void {
    const task = this.#task;
    const { record } = task;
    const { fingerprint } = this.findingFor(run);
    const earlier = record.failed_validations.filter((failed) => failed === fingerprint).length;
    if (earlier > 0) run.earlier_failures = earlier;
    if (earlier > 0 && run.passed)
      task.warn(
        `${run.repo}: ${run.command} passed after ${plural(earlier, 'failure')} on the same files, so it may be flaky.`,
      );
    if (!run.passed) record.failed_validations = [...record.failed_validations, fingerprint].slice(-MOST_FAILURES_KEPT);
    if (!run.passed && this.#isAccepted(run)) run.excused = 'accepted';
    record.validations.push(run);
  }

  async #contents(choose: (outlook: Outlook) => Promise<Tip>): Promise<Contents> {
    return new Map(
      await mapConcurrently(this.#outlooks, async (outlook) => [outlook.repo, await choose(outlook)] as const),
    );
  }
}
