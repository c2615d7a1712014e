import pLimit from 'p-limit';
import { availableParallelism } from 'node:os';
import type { Link, Site } from '../contract/task.ts';
import { allOnceSettled } from '../support/concurrency.ts';
import type { Worktree } from '../worktree/worktree.ts';
import type { OpenTask } from './open-task.ts';

/** Which of a site's repos depend on which, as plugins find it and the config allows. */
export async function findLinks(task: OpenTask, site: Site): Promise<Link[]> {
  const { project, repos } = task.runtime.config;
  const optedOut = [project, ...repos].filter(({ links }) => !links).map(({ name }) => name);
  const found = await task.hooks.findLinks.promise([], { task: task.view, site });
  return found.filter(
    ({ consumer, library, byPath }) => byPath || !(optedOut.includes(consumer) || optedOut.includes(library)),
  );
}

/** Works on repos concurrently, each once its libraries are done, however they ended. A circle is cut where it closes. */
export async function inLinkOrder(
  repos: readonly Worktree[],
  links: readonly Link[],
  work: (repo: Worktree, itsLinks: Link[]) => Promise<void>,
): Promise<void> {
  const limit = pLimit(availableParallelism() * 2);
  const started = new Map<Worktree, Promise<void>>();
  function start(repo: Worktree, trail: Worktree[]): Promise<void> {
    if (started.has(repo)) return started.get(repo)!;
    const own = links.filter(({ consumer }) => consumer === repo.name);
    const libraries = repos.filter(
      (other) => other !== repo && !trail.includes(other) && own.some(({ library }) => library === other.name),
    );
    const done = Promise.allSettled(libraries.map((library) => start(library, [...trail, repo]))).then(() =>
      limit(work, repo, own),
    );
    started.set(repo, done);
    return done;
  }
  await allOnceSettled(repos.map((repo) => start(repo, [])));
}
