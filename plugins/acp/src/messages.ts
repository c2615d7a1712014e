import type { PromptResponse, SessionUpdate } from '@agentclientprotocol/sdk/unstable';

/** What the bridge is to do. The prompt arrives on its stdin. */
export interface Plan {
  cwd: string;
  roots: string[];
  sessionId: string | undefined;
  model: string | undefined;
  /** The task's first prompt, for an agent that cannot continue its session. */
  task: string | null;
}

/** A line that the bridge prints. */
export type Message =
  | { type: 'agent'; version: string | undefined }
  | { type: 'session'; id: string }
  | { type: 'note'; text: string }
  | { type: 'update'; update: SessionUpdate }
  | { type: 'end'; response: PromptResponse }
  | { type: 'error'; code?: number; message: string; data?: unknown };
