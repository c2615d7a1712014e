import { isRepoyokeError } from '@repoyoke/core';
import type { PluginContext } from '@repoyoke/core';
import { Gh, unlessHidden } from './gh.ts';

export interface Options {
  poll_seconds: number;
  merge_method?: 'merge' | 'squash' | 'rebase';
}

export type Context = PluginContext<Options>;

export interface Address {
  host: string;
  /** `<owner>/<name>`. */
  fullName: string;
}

/** A repository on GitHub, under the name that it has now. */
export interface Repository extends Address {
  gh: Gh;
  /** Undefined if GitHub did not say. Then it is told nothing, and nothing is told of it. */
  isPrivate: boolean | undefined;
  /** Where its REST calls start. */
  path: string;
}

/** GitHub for the length of one command. Hosts, repositories and people are each looked up once. */
export class Hub {
  readonly context: Context;
  readonly #known = new Map<string, unknown>();

  constructor(context: Context) {
    this.context = context;
  }

  repository({ host, fullName: written }: Address): Promise<Repository> {
    return this.#once(`repository ${host} ${written}`, async () => {
      const gh = await this.#once(`host ${host}`, () => Gh.connect(host, this.context));
      const found = await gh.rest<{ full_name?: string; private?: boolean }>('GET', `repos/${written}`);
      const { full_name: fullName = written } = found;
      return { gh, host, fullName, isPrivate: found.private, path: `repos/${fullName}` };
    });
  }

  /** Undefined for one that is not on GitHub, or that this login cannot see. */
  repositoryIfKnown(locate: () => Promise<Address>): Promise<Repository | undefined> {
    return unlessHidden(locate().then((address) => this.repository(address))).catch((error) => {
      if (isRepoyokeError(error) && error.kind === 'usage') return undefined;
      throw error;
    });
  }

  /** `authorAssociation` would not do: a member or a collaborator may have read access only. */
  canWrite({ gh, path }: Repository, login: string): Promise<boolean> {
    return this.#once(`writer ${gh.host} ${path} ${login}`, async () => {
      const call = gh.rest<{ permission: string }>(
        'GET',
        `${path}/collaborators/${encodeURIComponent(login)}/permission`,
      );
      return ['admin', 'write'].includes((await unlessHidden(call))?.permission ?? 'none');
    });
  }

  /** How many approvals the rulesets ask for. Those of a classic branch protection come with each pull request. */
  approvalsByRulesets({ gh, path }: Repository, branch: string): Promise<number> {
    type Rule = { parameters?: { required_approving_review_count?: number } };
    return this.#once(`rules ${gh.host} ${path} ${branch}`, async () => {
      const call = gh.rest<Rule[]>('GET', `${path}/rules/branches/${encodeURIComponent(branch)}?per_page=100`);
      const rules = (await unlessHidden(call)) ?? [];
      return Math.max(0, ...rules.map(({ parameters }) => parameters?.required_approving_review_count ?? 0));
    });
  }

  async #once<Value>(key: string, lookUp: () => Promise<Value>): Promise<Value> {
    if (!this.#known.has(key)) this.#known.set(key, await lookUp());
    return this.#known.get(key) as Value;
  }
}

/** Whether text in `here` may tell of `other`. What is public on a company's own server is not so outside it. */
export function mayName(here: Repository, other: Repository | undefined): boolean {
  return here.isPrivate === true || (other?.isPrivate === false && other.host === here.host);
}
