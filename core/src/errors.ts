import type { ErrorKind, ErrorReport, TaskReport } from './contract/report.ts';

export const EXIT_CODES: Record<ErrorKind, number> = {
  unexpected: 1,
  usage: 2,
  config: 2,
  blocked: 3,
  agent: 4,
  command: 5,
  conflict: 6,
  refused: 7,
};

export interface ErrorDetails {
  /** What to do next, most likely first. */
  hints?: string[];
  reason?: string;
  cause?: unknown;
  /** When trying again could work, as after a usage limit. */
  retryAt?: Date;
  /** What the command has to show although it failed. */
  output?: { data: object; text: string };
}

/** The one error type. Its kind picks the exit code. */
export class RepoyokeError extends Error {
  override readonly name = 'RepoyokeError';
  readonly kind: ErrorKind;
  readonly hints: string[];
  readonly reason: string | undefined;
  readonly retryAt: Date | undefined;
  readonly output: ErrorDetails['output'];
  /** Where the task stands, when the command was about one. */
  report: TaskReport | undefined;

  constructor(kind: ErrorKind, message: string, details: ErrorDetails = {}) {
    super(message, { cause: details.cause });
    this.kind = kind;
    this.hints = details.hints ?? [];
    this.reason = details.reason;
    this.retryAt = details.retryAt;
    this.output = details.output;
  }

  get exitCode(): number {
    return EXIT_CODES[this.kind];
  }

  toJSON(): ErrorReport {
    return { kind: this.kind, reason: this.reason, message: this.message, hints: this.hints };
  }
}

/** By name, not by `instanceof`: a plugin may hold its own copy of this class. */
export function isRepoyokeError(error: unknown): error is RepoyokeError {
  return error instanceof Error && error.name === 'RepoyokeError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function asRepoyokeError(error: unknown): RepoyokeError {
  return isRepoyokeError(error) ? error : new RepoyokeError('unexpected', messageOf(error), { cause: error });
}
