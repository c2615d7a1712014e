import type { CallOptions } from './contract/project.ts';
import type { PluginHost, Services } from './plugins/host.ts';

/** A project with its config read and its plugins applied: all that the steps of a task need. */
export interface Runtime extends PluginHost, Services {
  currentTask: string | undefined;
  abort: AbortSignal | undefined;

  /** By `--config`, and not found by a search. */
  isConfigNamed: boolean;
  /** The same project, for one call that has a signal or a listener of its own. */
  forCall(options: CallOptions): Runtime;
  /** The same project as a task remembers it. Those flags lose against the ones that it was opened with. */
  reopen(remembered: Remembered): Promise<Runtime>;
}

export interface Remembered {
  configFile: string | null;
  flags: string[];
}
