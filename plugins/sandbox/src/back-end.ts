import { probeBubblewrap } from '@repoyoke/provider-kit';
import type { Obstacle } from '@repoyoke/provider-kit';
import type { Context } from './grants.ts';
import type { Wrap } from './plan.ts';

/** A system's own sandbox, once it has been seen to work. */
export interface BackEnd {
  name: string;
  /** It gives each command mounts and a network of its own. */
  hasNamespaces: boolean;
  /** Where it falls short, a sentence each. */
  limits: string[];
  wrap: Wrap;
  obstacle?: undefined;
}

const GRANTED_HOSTS = 'A host that is granted can be sent whatever the task can read.';

let seatbeltProof: Promise<Obstacle | undefined> | undefined;

export async function findBackEnd(context: Context): Promise<BackEnd | { obstacle: Obstacle }> {
  if (process.platform === 'darwin') return findSeatbelt(context);
  const { program, obstacle } = await probeBubblewrap(context);
  if (obstacle) return { obstacle };
  const wrap: Wrap = async (plan) => (await import('./linux/wrap.ts')).wrapInBubblewrap(program, plan);
  return { name: 'bubblewrap', hasNamespaces: true, limits: [GRANTED_HOSTS], wrap };
}

async function findSeatbelt(context: Context): Promise<BackEnd | { obstacle: Obstacle }> {
  const obstacle = await (seatbeltProof ??= import('./macos/proof.ts').then(({ proveSeatbelt }) =>
    proveSeatbelt(context),
  ));
  if (obstacle) return { obstacle };
  const limits = [
    'The Seatbelt profile passed a short trial on this Mac, and is otherwise unverified.',
    'A port that starts to listen on this Mac during the run can be reached.',
    GRANTED_HOSTS,
  ];
  const wrap: Wrap = async (plan) => (await import('./macos/wrap.ts')).wrapInSeatbelt(plan);
  return { name: 'Seatbelt', hasNamespaces: false, limits, wrap };
}
