import type { Proposal } from '../proposal.ts';

// All that is read about a pull request, in one call. Only GraphQL says which threads are resolved.

export interface Comment {
  id: string;
  body: string;
  author: { kind: string; login: string } | null;
  viewerDidAuthor: boolean;
  isMinimized: boolean;
  /** `PENDING` for part of a review that has not been sent. */
  state?: string;
  review?: { authorCanPushToRepository: boolean } | null;
  authorCanPushToRepository?: boolean;
}

export interface Review extends Comment {
  state: 'PENDING' | 'COMMENTED' | 'APPROVED' | 'CHANGES_REQUESTED' | 'DISMISSED';
  commit: { oid: string } | null;
}

export interface Thread {
  id: string;
  isResolved: boolean;
  path: string;
  /** Null when the lines have changed since, or the comment is on the whole file. */
  line: number | null;
  originalLine: number | null;
  comments: { nodes: Comment[] };
}

export interface WorkflowRun {
  event: string;
  workflow: { name: string };
}

/** A check run, with a `conclusion` once it has ended, or a commit status, with a `state`. */
export interface Check {
  id: string;
  name: string;
  conclusion?: string | null;
  state?: string;
  summary: string | null;
  url: string | null;
  title?: string | null;
  /** For a job of GitHub Actions, also the job's id. */
  databaseId?: number;
  checkSuite?: { id: string; workflowRun: WorkflowRun | null };
}

export interface Suite {
  id: string;
  conclusion: string | null;
  workflowRun: WorkflowRun | null;
}

interface Page<Item> {
  nodes: Item[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

interface Facts {
  id: string;
  state: 'OPEN' | 'CLOSED' | 'MERGED';
  isDraft: boolean;
  isInMergeQueue: boolean;
  isMergeQueueEnabled: boolean;
  headRefOid: string;
  baseRefName: string;
  baseRef: {
    refUpdateRule: { requiredApprovingReviewCount: number | null } | null;
    target: { statusCheckRollup?: object | null } | null;
  } | null;
  mergeStateStatus: 'CLEAN' | 'HAS_HOOKS' | 'UNSTABLE' | 'BEHIND' | 'BLOCKED' | 'DIRTY' | 'DRAFT' | 'UNKNOWN';
  reviewDecision: 'APPROVED' | 'CHANGES_REQUESTED' | 'REVIEW_REQUIRED' | null;
}

interface Answer {
  repository: {
    viewerDefaultMergeMethod: string;
    pullRequest: Facts & { threads: Page<Thread>; reviews: Page<Review>; comments: Page<Comment> };
    commit: { suites: Page<Suite> | null; rollup: { checks: Page<Check> } | null } | null;
  };
}

export interface PullState extends Facts {
  mergeMethod: string;
  threads: Thread[];
  reviews: Review[];
  comments: Comment[];
  /** Of the task's checked commit, wherever the head is. */
  checks: Check[];
  suites: Suite[];
}

const PAGE = 'pageInfo { hasNextPage endCursor }';
const COMMENT = 'id body author { kind: __typename login } viewerDidAuthor isMinimized';
const RUN = 'workflowRun { event workflow { name } }';
const QUERY = `query($owner: String!, $name: String!, $number: Int!, $commit: GitObjectID!,
    $threads: String, $reviews: String, $comments: String, $checks: String, $suites: String) {
  repository(owner: $owner, name: $name) {
    viewerDefaultMergeMethod
    pullRequest(number: $number) {
      id state isDraft isInMergeQueue isMergeQueueEnabled headRefOid baseRefName mergeStateStatus reviewDecision
      baseRef { refUpdateRule { requiredApprovingReviewCount } target { ... on Commit { statusCheckRollup { id } } } }
      threads: reviewThreads(first: 100, after: $threads) { ${PAGE} nodes {
        id isResolved path line originalLine
        comments(last: 100) { nodes { ${COMMENT} state review: pullRequestReview { authorCanPushToRepository } } }
      } }
      reviews(first: 100, after: $reviews) { ${PAGE} nodes { ${COMMENT} state authorCanPushToRepository commit { oid } } }
      comments(first: 100, after: $comments) { ${PAGE} nodes { ${COMMENT} } }
    }
    commit: object(oid: $commit) { ... on Commit {
      suites: checkSuites(first: 100, after: $suites) { ${PAGE} nodes { id conclusion ${RUN} } }
      rollup: statusCheckRollup { checks: contexts(first: 100, after: $checks) { ${PAGE} nodes {
        ... on CheckRun { id databaseId name conclusion title summary url: detailsUrl checkSuite { id ${RUN} } }
        ... on StatusContext { id name: context state summary: description url: targetUrl }
      } } }
    } }
  }
}`;

export async function readPullState({ repository, pull, commit }: Proposal): Promise<PullState> {
  const [owner, name] = repository.fullName.split('/');
  const ask = async (cursor: object): Promise<Answer['repository']> =>
    (await repository.gh.graphql<Answer>(QUERY, { owner, name, number: pull!.number, commit, ...cursor })).repository;
  const first = await ask({});
  async function all<Item>(
    list: string,
    pageOf: (answer: typeof first) => Page<Item> | null | undefined,
  ): Promise<Item[]> {
    const items: Item[] = [];
    for (let page = pageOf(first); page; page = pageOf(await ask({ [list]: page.pageInfo.endCursor }))) {
      items.push(...page.nodes);
      if (!page.pageInfo.hasNextPage) break;
    }
    return items;
  }
  return {
    ...first.pullRequest,
    mergeMethod: first.viewerDefaultMergeMethod.toLowerCase(),
    threads: await all('threads', (answer) => answer.pullRequest.threads),
    reviews: await all('reviews', (answer) => answer.pullRequest.reviews),
    comments: await all('comments', (answer) => answer.pullRequest.comments),
    checks: await all('checks', (answer) => answer.commit?.rollup?.checks),
    suites: await all('suites', (answer) => answer.commit?.suites),
  };
}
