import type { RoomRequest } from '../contract/hooks.ts';
import type { CommandRun } from '../contract/report.ts';
import type { Link } from '../contract/task.ts';
import type { Tip } from '../git/refs.ts';
import type { RoomVisit } from '../task/run-in-task.ts';
import type { Worktree } from '../worktree/worktree.ts';
import type { RoomUse } from './pool.ts';
import type { RoomCheckout } from './room-checkout.ts';

/** For each repo, the files to check out and the commit that its branch shows. */
export type Contents = ReadonlyMap<Worktree, Tip>;

export interface Furnishing {
  contents: Contents;
  use: RoomRequest['use'];
  /** What the contents are, for the room's next user: see `RoomUse`. */
  held: RoomUse['held'];
  /** Consumers get the room's libraries in place of their lockfiles'. */
  linked: boolean;
}

export interface Furnished extends RoomVisit {
  checkouts: Map<Worktree, RoomCheckout>;
  /** Every link between the repos, applied or not. */
  links: Link[];
  /** The step at which each repo's set-up failed, if it did. */
  failures: Map<Worktree, CommandRun>;
}
