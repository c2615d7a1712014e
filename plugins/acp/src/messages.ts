import type { PromptResponse, SessionUpdate } from '@agentclientprotocol/sdk/unstable';

/** What the bridge is to do. The prompt arrives on its stdin. */
export interface Plan {
  cwd: string;
  roots: string[];
  sessionId: string | undefined;
  model?: string;
  /** The task's first prompt, for an agent that cannot continue its session. */
  task: string | null;
  /** Paths that hold its login. Its own tools are not allowed there. */
  closed: string[];
  /** For an agent that tells only its log, `<folder>/<session>.txt`, that it waits at a limit. `signs` are the words. */
  limitLog?: { folder: string; signs: string[] };
}

/** A line that the bridge prints. */
export type Message =
  | { type: 'agent'; version: string | undefined }
  | { type: 'session'; id: string }
  | { type: 'progress' | 'refused'; text: string }
  | { type: 'update'; update: SessionUpdate }
  | { type: 'end'; response: PromptResponse }
  | { type: 'error'; code?: number; message: string; data?: unknown };
