import { RepoyokeError } from '@repoyoke/core';
import type { ExecResult, PluginContext } from '@repoyoke/core';

/** A call that GitHub refused or did not answer. */
export class GitHubError extends RepoyokeError {
  /** Undefined when no answer came. */
  readonly status: number | undefined;

  /** `retryAt` is given when a rate limit was hit. */
  constructor(host: string, message: string, status?: number, retryAt?: number) {
    const wait = retryAt && `Try again in ${Math.max(1, Math.ceil((retryAt - Date.now()) / 1000))} seconds.`;
    const login = [401, 403, 404].includes(status ?? 0) && `gh auth status --hostname ${host}`;
    const hints = [wait || login || []].flat();
    super(
      'command',
      message,
      retryAt ? { reason: 'rate-limit', hints, retryAt: new Date(retryAt) } : { reason: 'github', hints },
    );
    this.status = status;
  }
}

interface Answer {
  status: number | undefined;
  headers: Map<string, string>;
  body: string;
}

const TIMEOUT_MS = 120_000;
/** What GitHub asks for when a limit names no time. */
const DEFAULT_PAUSE_MS = 60_000;

/** One host's API through `gh api`, which holds the login. Calls are made one at a time, as GitHub asks. */
export class Gh {
  readonly host: string;
  readonly #context: PluginContext<object>;
  /** When the allowance that the last answer used up is renewed. */
  #renewedAt = 0;

  private constructor(host: string, context: PluginContext<object>) {
    this.host = host;
    this.#context = context;
  }

  static async connect(host: string, context: PluginContext<object>): Promise<Gh> {
    if (!(await context.which('gh'))) {
      throw new RepoyokeError('usage', 'The GitHub CLI, gh, is not on PATH.', {
        reason: 'gh-missing',
        hints: ['Install it from https://cli.github.com, then: gh auth login'],
      });
    }
    const gh = new Gh(host, context);
    if ((await gh.#run(['auth', 'token'])).exitCode === 0) return gh;
    throw new RepoyokeError('usage', `gh is not logged in to ${host}.`, {
      reason: 'gh-login',
      hints: [`gh auth login --hostname ${host}`],
    });
  }

  async rest<Result>(method: string, path: string, fields?: object): Promise<Result> {
    return JSON.parse(await this.#call(method, path, fields));
  }

  async graphql<Result>(query: string, variables: object): Promise<Result> {
    return (await this.rest<{ data: Result }>('POST', 'graphql', { query, variables })).data;
  }

  /** Since 2.97 gh prints coloured text only with a flag, which earlier versions refuse. */
  async text(path: string): Promise<string> {
    const flag = '--allow-escape-sequences';
    const { stdout: help } = await this.#run(['api', '--help']);
    return this.#call('GET', path, undefined, help.includes(flag) ? [flag] : []);
  }

  async #call(method: string, path: string, fields?: object, flags: string[] = []): Promise<string> {
    const { host } = this;
    if (Date.now() < this.#renewedAt)
      throw new GitHubError(host, `The rate limit of ${host} is used up.`, undefined, this.#renewedAt);
    const args = ['api', '--method', method, path, '--include', ...flags, ...(fields ? ['--input', '-'] : [])];
    const result = await this.#run(args, fields && JSON.stringify(fields));
    const answer = readAnswer(result.stdout);
    const { status, headers, body } = answer;
    if (headers.get('x-ratelimit-remaining') === '0') this.#renewedAt = resetTime(answer);
    if (result.exitCode === 0) return body;

    // gh cannot send a body from stdin twice, so it stops at the redirect of a repository that was renamed.
    const moved = /\/(repositories\/\d+\/.*)/.exec(headers.get('location') ?? '')?.[1];
    if (status === 307 && moved && moved !== path) return this.#call(method, moved, fields, flags);

    // For a refused pull request gh prints only "Validation Failed": the reason is in the answer.
    const details = status === 422 ? (/"errors":\s*(\[.*\])/s.exec(body)?.[1] ?? '') : '';
    const cause = `${result.stderr.trim() || 'gh gave no answer'} ${details}`.trim();
    const message = `The call to ${host}/${path.replace(/^repos\/|\?.*/g, '')} failed: ${cause}`;
    throw new GitHubError(host, message, status, retryTime(answer));
  }

  #run(args: string[], input?: string): Promise<ExecResult> {
    const { env, exec } = this.#context;
    // gh would send these to whatever host a remote names.
    const tokens =
      env.GH_HOST === this.host ? {} : { GH_ENTERPRISE_TOKEN: undefined, GITHUB_ENTERPRISE_TOKEN: undefined };
    return exec('gh', [...args, '--hostname', this.host], {
      env: { ...tokens, CLICOLOR_FORCE: undefined, GH_FORCE_TTY: undefined },
      input,
      timeoutMs: TIMEOUT_MS,
    });
  }
}

/** For what a login may not be allowed to see, or a server may not have. */
export function unlessHidden<Result>(call: Promise<Result>): Promise<Result | undefined> {
  return call.catch((error) => {
    if (error instanceof GitHubError && !error.retryAt && [403, 404, 410].includes(error.status ?? 0)) return undefined;
    throw error;
  });
}

function readAnswer(output: string): Answer {
  const [head = '', status, lines = ''] = /^HTTP\/\S+ (\d+)(.*?)(?:\r?\n\r?\n|\r?\n\r?$)/s.exec(output) ?? [];
  const fields = [...lines.matchAll(/^([\w-]+): (.*)/gm)];
  return {
    status: status ? Number(status) : undefined,
    headers: new Map(fields.map(([, name, value]) => [name!.toLowerCase(), value!])),
    body: output.slice(head.length),
  };
}

/** GraphQL reports its limits with status 200. */
function retryTime(answer: Answer): number | undefined {
  const { status = 0, headers, body } = answer;
  if (status !== 429 && !([200, 403].includes(status) && /rate.limit/i.test(body))) return undefined;
  const seconds = Number(headers.get('retry-after'));
  if (seconds > 0) return Date.now() + seconds * 1000;
  return headers.get('x-ratelimit-remaining') === '0' ? resetTime(answer) : Date.now() + DEFAULT_PAUSE_MS;
}

/** Counted from the server's own date, since this machine's clock may be off. */
function resetTime({ headers }: Answer): number {
  const left = Number(headers.get('x-ratelimit-reset')) * 1000 - Date.parse(headers.get('date') ?? '');
  return Date.now() + (Number.isNaN(left) ? DEFAULT_PAUSE_MS : Math.max(left, 1000));
}
