import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { messageOf } from '../errors.ts';
import { repoVariable } from '../process/environment.ts';
import { trash } from '../store/trash.ts';
import { lstatIfPresent, movePath, readIfPresent, realPath, writePrivateFile } from '../support/files.ts';
import { parseJson } from '../support/json.ts';
import { viewOf } from '../support/view.ts';
import { findLinks, inLinkOrder } from '../task/links.ts';
import type { OpenTask } from '../task/open-task.ts';
import type { RoomVisit } from '../task/run-in-task.ts';
import { layoutLinks, makeLayoutLinks } from '../worktree/layout.ts';
import type { Worktree } from '../worktree/worktree.ts';
import type { Furnished, Furnishing } from './furnishing.ts';
import { ignoreLinks, makeGitFolder } from './git-folder.ts';
import { hooksFor } from './needs.ts';
import { claimRoom, type Claim } from './pool.ts';
import { RoomCheckout } from './room-checkout.ts';
import { setUpInRoom } from './set-up-room.ts';

/** A checkout of given trees, laid out like the task. Nothing in it comes from the task's worktrees. */
class Room {
  readonly #task: OpenTask;
  readonly #claim: Promise<Claim>;
  readonly #leaving = new AbortController();
  #busy: Promise<unknown> = Promise.resolve();
  #hookedOverLanded: string | undefined;

  constructor(task: OpenTask) {
    this.#task = task;
    this.#claim = claimRoom(task.runtime.store, task.id);
    task.cleanUps.push(() => {
      this.#leaving.abort();
      return this.leave();
    });
  }

  async leave(): Promise<void> {
    if (rooms.get(this.#task) !== this) return;
    rooms.delete(this.#task);
    await this.#busy;
    (await this.#claim).release();
  }

  /** It waits for a warm-up that is under way. */
  furnish(furnishing: Furnishing): Promise<Furnished> {
    const furnished = this.#busy.then(() => this.#furnish(furnishing));
    this.#busy = furnished.catch((error) =>
      this.#task.runtime.emit({ type: 'debug', text: `room: ${messageOf(error)}` }),
    );
    return furnished;
  }

  async #furnish(furnishing: Furnishing): Promise<Furnished> {
    const task = this.#task;
    const { contents, held, linked } = furnishing;
    const claim = await this.#claim;
    const trees = [...contents.values()].map(({ tree }) => tree).join();
    const repos = task.repos.map(({ name }) => name);
    // Hooks on the very trees that are validated next must not cost an incremental build its cache.
    const previousLanded = claim.heldLanded(repos) || this.#hookedOverLanded === trees;
    this.#hookedOverLanded = previousLanded && furnishing.use === 'hooks' ? trees : undefined;
    claim.noteUse({ held: null });
    const folder = join(claim.folder, 'work');
    const checkouts = this.#clear(claim.folder, folder);
    await task.eachRepo(async (repo) => {
      const { commit, tree } = contents.get(repo)!;
      await checkouts.get(repo)!.reset(tree);
      const hooks = furnishing.use === 'hooks' ? await hooksFor(task, repo, tree) : undefined;
      await makeGitFolder(checkouts.get(repo)!, commit, hooks);
    });
    claim.noteUse({ held, repos });
    const visit = this.#layOut(folder, [...checkouts.values()], held === 'base');
    const room = { ...visit, checkouts, links: await findLinks(task, visit.site), failures: new Map() };
    const applied = room.links.filter(({ byPath }) => linked || byPath);
    await inLinkOrder(task.repos, applied, (repo, links) =>
      setUpInRoom(task, repo, room, { ...furnishing, links, previousLanded }),
    );
    return room;
  }

  /** Parks every checkout of the last use, which may have had other repos, and deletes whatever lay beside them. */
  #clear(roomFolder: string, folder: string): Map<Worktree, RoomCheckout> {
    const { repos, runtime, folder: taskFolder } = this.#task;
    const placesFile = join(roomFolder, 'places.json');
    const places = (parseJson(readIfPresent(placesFile) ?? '') ?? {}) as Record<string, string>;
    for (const [path, parked] of Object.entries(places))
      if (realPath(path) === path && lstatIfPresent(path)?.isDirectory() && !existsSync(parked)) movePath(path, parked);
    trash(runtime.store, folder);
    const checkouts = repos.map(
      (repo) =>
        new RoomCheckout(
          runtime.store,
          repo,
          join(folder, relative(taskFolder, repo.path)),
          join(roomFolder, 'repos', repo.name),
        ),
    );
    writePrivateFile(
      placesFile,
      JSON.stringify(Object.fromEntries(checkouts.map(({ path, parked }) => [path, parked]))),
    );
    return new Map(checkouts.map((checkout) => [checkout.repo, checkout]));
  }

  #layOut(folder: string, checkouts: RoomCheckout[], holdsBaseCode: boolean): RoomVisit {
    const task = this.#task;
    const placed = checkouts.map(({ name, path, repo }) => ({ name, path, source: repo.source, bare: repo.bare }));
    const links = [...layoutLinks(folder, placed).keys()];
    makeLayoutLinks(folder, placed);
    for (const checkout of checkouts) ignoreLinks(checkout, links);
    const variables = task.record.flat ? [] : checkouts.map(({ name, path }) => [repoVariable(name), path]);
    return {
      site: Object.freeze({
        isRoom: true,
        folder,
        checkouts: checkouts.map((checkout) => viewOf(checkout, ['name', 'path', 'git', 'files'], {})),
        links,
      }),
      env: { REPOYOKE_ROOM: folder, ...Object.fromEntries(variables) },
      holdsBaseCode,
      abort: AbortSignal.any([this.#leaving.signal, task.runtime.abort].filter((signal) => signal !== undefined)),
      asInTask: (text) => text.replaceAll(folder, () => task.folder),
    };
  }
}

const rooms = new WeakMap<OpenTask, Room>();

function roomOf(task: OpenTask): Room {
  if (!rooms.has(task)) rooms.set(task, new Room(task));
  return rooms.get(task)!;
}

/** Puts the trees in the room that the task holds until its command ends, and sets them up. */
export function furnishRoom(task: OpenTask, furnishing: Furnishing): Promise<Furnished> {
  return task.timed('room', undefined, () => roomOf(task).furnish(furnishing), {
    isGood: ({ failures }) => failures.size === 0,
  });
}

/** Frees the task's room for another task, once any warm-up has finished. */
export async function leaveRoom(task: OpenTask): Promise<void> {
  await rooms.get(task)?.leave();
}

/** Starts on the installs of the bases, so that they are there when the agent has finished. A failure costs only time. */
export async function warmRoom(task: OpenTask): Promise<void> {
  if (rooms.has(task)) return;
  const bases = await task.eachRepo(
    async (repo) => [repo, { commit: repo.base, tree: await repo.history.treeOf(repo.base) }] as const,
  );
  void roomOf(task).furnish({ contents: new Map(bases), use: 'warm-up', held: 'base', linked: false });
}
