import { schema as published } from '@octokit/graphql-schema';
import { buildClientSchema, graphql } from 'graphql';

// A mock of the parts of GitHub's API that are used. GraphQL runs on the schema that GitHub publishes, so a query that
// GitHub would refuse fails here too.

const schema = buildClientSchema(published.json, { assumeValid: true });

export const HOST = 'github.test';
export const TOKEN = 'token-for-the-mock';
/** Whose token that is. */
const VIEWER = 'owner';
const PERMISSIONS = { owner: 'admin', reviewer: 'write', reader: 'read' };
const NOT_FOUND = [404, { message: 'Not Found' }];
/** Far fewer than GitHub's, so that paging is needed. */
const PAGE_SIZE = 2;

export class Api {
  pulls = [];
  /** By `<repo> <number>`: `{ title, body, comments }`. */
  issues = {};
  /** By repo: `isPublic`, `renamedFrom`, `approvals` (by a ruleset), `hasQueue`, and a `mergeState` to report. */
  settings = { app1: {}, app2: {}, project: {} };
  /** The jobs on a commit, as `{ name, conclusion, log }`. One without a conclusion is running. */
  ci = () => [{ name: 'test', conclusion: 'SUCCESS' }];
  /** The repos whose pull requests were merged through the API, in order. */
  merges = [];
  #jobs = [];
  #ids = 0;
  #git;

  /** `git` has `tip(repo, branch, owner)` and `merge(pull, method)`. */
  constructor(git) {
    this.#git = git;
  }

  post(login, body, more) {
    const author = { __typename: login.endsWith('[bot]') ? 'Bot' : 'User', login: login.replace('[bot]', '') };
    const authorCanPushToRepository = ['admin', 'write'].includes(PERMISSIONS[login]);
    const own = { id: `N${++this.#ids}`, body, author, viewerDidAuthor: login === VIEWER, isMinimized: false };
    return {
      ...own,
      state: 'SUBMITTED',
      authorCanPushToRepository,
      pullRequestReview: { authorCanPushToRepository },
      ...more,
    };
  }

  thread(pull, login, body, more) {
    const thread = { id: `N${++this.#ids}`, isResolved: false, path: 'README.md', line: 1, ...more };
    pull.threads.push(Object.assign(thread, { posts: [this.post(login, body, more?.post)] }));
    return thread;
  }

  review(pull, login, state, body = '') {
    pull.reviews.push(this.post(login, body, { state, commit: { oid: this.refreshed(pull).head.sha } }));
  }

  refreshed(pull) {
    const [owner, name] = pull.head.repo.full_name.split('/');
    if (pull.state === 'open') pull.head.sha = this.#git.tip(name, pull.head.ref, owner);
    return pull;
  }

  /** Resolves with `[status, body, headers]`. */
  async answer(method, url, fields) {
    const { pathname, searchParams, search } = new URL(url, `https://${HOST}`);
    if (pathname === '/api/graphql') {
      const { query: source, variables: variableValues } = fields;
      return [200, await graphql({ schema, source, variableValues, rootValue: this.#root() })];
    }
    if (pathname.startsWith('/storage/')) return [200, this.#jobs[pathname.split('/')[2]].log];

    const names = Object.keys(this.settings);
    const [, owner, named, id, rest] = /^\/api\/v3\/(?:repos\/(\w+)\/([\w-]+)|repositories\/(\d+))(.*)/.exec(pathname);
    const moved = names.findIndex((name) => named && this.settings[name].renamedFrom === named);
    if (moved !== -1) {
      const location = `https://${HOST}/api/v3/repositories/${moved}${rest}${search}`;
      return [method === 'GET' ? 301 : 307, { message: 'Moved Permanently', url: location }, { location }];
    }
    const repo = named ?? names[id];
    const settings = this.settings[repo] ?? {};
    const own = this.pulls.filter((pull) => pull.repo === repo);
    const issue = (number) => this.issues[`${repo} ${number}`];
    const routes = {
      'GET ': () => [200, { full_name: `${owner ?? 'acme'}/${repo}`, private: !settings.isPublic }],
      'GET /pulls': () => [
        200,
        listed(
          own.map((pull) => this.refreshed(pull)),
          searchParams,
        ),
      ],
      'POST /pulls': () => this.#create(repo, own, fields),
      'PATCH /pulls/(\\d+)': (number) => [200, Object.assign(this.refreshed(own[number - 1]), fields)],
      'PUT /pulls/(\\d+)/merge': (number) => this.#merge(own[number - 1], fields),
      'GET /issues/(\\d+)': (number) =>
        issue(number)
          ? [200, { ...issue(number), html_url: `https://${HOST}/acme/${repo}/issues/${number}` }]
          : NOT_FOUND,
      'GET /issues/(\\d+)/comments': (number) => [200, issue(number).comments ?? []],
      'POST /issues/(\\d+)/comments': (number) => [
        201,
        { id: own[number - 1].comments.push(this.post(VIEWER, fields.body)) },
      ],
      'GET /collaborators/([^/]+)/permission': (login) => [200, { permission: PERMISSIONS[login] ?? 'none' }],
      'GET /rules/branches/main': () => [
        200,
        [{ type: 'pull_request', parameters: { required_approving_review_count: settings.approvals ?? 0 } }],
      ],
      'GET /actions/jobs/(\\d+)/logs': (job) => [302, '', { location: `https://${HOST}/storage/${job}` }],
    };
    for (const [route, handle] of Object.entries(routes)) {
      const match = new RegExp(`^${route}$`).exec(`${method} ${rest}`);
      if (match) return handle(match[1]);
    }
    return NOT_FOUND;
  }

  #create(repo, own, { title, body, head, head_repo: fork, base, draft }) {
    const refuse = (message) => [422, { message: 'Validation Failed', errors: [{ code: 'custom', message }] }];
    const [owner, ref] = head.split(':');
    const number = own.length + 1;
    const pull = this.refreshed({
      repo,
      number,
      html_url: `https://${HOST}/acme/${repo}/pull/${number}`,
      title,
      body,
      draft,
      state: 'open',
      merged_at: null,
      head: { label: head, ref, repo: { full_name: fork ?? `${owner}/${repo}` } },
      base: { ref: base },
      threads: [],
      reviews: [],
      comments: [],
    });
    if (!pull.head.sha || !this.#git.tip(repo, base)) return refuse('No such branch');
    if (own.some((other) => other.state === 'open' && other.head.label === head))
      return refuse('A pull request already exists');
    this.pulls.push(pull);
    return [201, pull];
  }

  #merge(pull, { sha, merge_method: method }) {
    if (pull.state !== 'open') return [405, { message: 'Pull Request is not mergeable' }];
    if (sha && sha !== this.refreshed(pull).head.sha) return [409, { message: 'Head branch was modified.' }];
    this.#git.merge(pull, method);
    this.merges.push(pull.repo);
    return [200, { merged: true }];
  }

  #root() {
    return {
      repository: ({ name }) => ({
        viewerDefaultMergeMethod: 'SQUASH',
        pullRequest: ({ number }) => this.#pullNode(this.pulls.filter(({ repo }) => repo === name)[number - 1]),
        object: ({ oid }) => this.#commitNode(name, oid),
      }),
      addPullRequestReviewThreadReply: ({ input }) => {
        const thread = this.pulls
          .flatMap(({ threads }) => threads)
          .find(({ id }) => id === input.pullRequestReviewThreadId);
        thread.posts.push(this.post(VIEWER, input.body));
        return {};
      },
      enqueuePullRequest: ({ input }) => {
        this.pulls.find(({ html_url }) => html_url === input.pullRequestId).queuedAt = input.expectedHeadOid;
        return {};
      },
    };
  }

  #pullNode(pull) {
    const { hasQueue = false, mergeState } = this.settings[pull.repo];
    const { sha } = this.refreshed(pull).head;
    const threads = pull.threads.map((thread) => ({ ...thread, comments: { nodes: thread.posts } }));
    return {
      id: pull.html_url,
      state: pull.merged_at ? 'MERGED' : pull.state.toUpperCase(),
      isDraft: pull.draft,
      isInMergeQueue: pull.queuedAt !== undefined,
      isMergeQueueEnabled: hasQueue,
      headRefOid: sha,
      baseRefName: pull.base.ref,
      mergeStateStatus: mergeState?.(sha) ?? 'CLEAN',
      reviewThreads: paged(threads),
      reviews: paged(pull.reviews),
      comments: paged(pull.comments),
    };
  }

  #commitNode(repo, commit) {
    const suite = { id: commit, workflowRun: { event: 'pull_request', workflow: { name: 'CI' } } };
    const runs = this.ci(repo, commit).map((job) => {
      const id = `${commit}-${job.name}`;
      if (!this.#jobs.some((known) => known.id === id)) this.#jobs.push({ id });
      const databaseId = this.#jobs.findIndex((known) => known.id === id);
      return Object.assign(this.#jobs[databaseId], job, { __typename: 'CheckRun', databaseId, checkSuite: suite });
    });
    const conclusion = runs.every((run) => run.conclusion) ? 'SUCCESS' : null;
    const idleApp = { id: 'an app with nothing to run' };
    return {
      __typename: 'Commit',
      checkSuites: paged([idleApp, ...(runs.length > 0 ? [{ ...suite, conclusion }] : [])]),
      statusCheckRollup: runs.length > 0 ? { contexts: paged(runs) } : null,
    };
  }
}

function listed(pulls, query) {
  const has = (name, value) => !query.has(name) || query.get(name) === value;
  const state = query.get('state') ?? 'open';
  return pulls
    .filter((pull) => has('head', pull.head.label) && has('base', pull.base.ref) && ['all', pull.state].includes(state))
    .toReversed();
}

function paged(items) {
  return ({ after }) => {
    const end = Number(after ?? 0) + PAGE_SIZE;
    return {
      nodes: items.slice(end - PAGE_SIZE, end),
      pageInfo: { hasNextPage: end < items.length, endCursor: `${end}` },
    };
  };
}
