import { promisify } from 'node:util';
import { AsyncSeriesBailHook, AsyncSeriesHook, AsyncSeriesWaterfallHook, SyncHook, SyncWaterfallHook } from 'tapable';
import type { CheckRequest, Hooks } from '../contract/hooks.ts';
import type { FindingInput } from '../contract/task.ts';
import { isRepoyokeError, messageOf, RepoyokeError } from '../errors.ts';
import { isObject } from '../support/is-object.ts';
import { unlessStalled } from './stalled.ts';

/** What core passes to `checkProtected`. Each guard gets a copy whose `report` carries its name. */
export interface CollectingCheck extends Omit<CheckRequest, 'report'> {
  collect(guard: string, finding: FindingInput, crashed?: boolean): void;
}

type HookName = keyof Hooks;
type Tap = (...args: unknown[]) => unknown;
interface Registration {
  name: string;
  type: string;
  fn: Function;
}

const isStrings = (value: unknown): boolean => Array.isArray(value) && value.every((item) => typeof item === 'string');
const isCommand = (value: unknown): value is Record<string, unknown> =>
  isObject(value) && typeof value.command === 'string' && isStrings(value.args) && isObject(value.env);

/** What a tap may return, beside undefined. */
const RETURNS: Partial<Record<HookName, [expected: string, test: (value: unknown) => boolean]>> = {
  resolveRepos: ['a list of repos', Array.isArray],
  createWorktree: ['true or nothing', (value) => value === true],
  removeWorktree: ['true or nothing', (value) => value === true],
  findLinks: ['a list of links', Array.isArray],
  composePrompt: ['a list of texts', isStrings],
  buildProviderArgs: [
    'the launch, with its changes: { ...launch, args }',
    (value) =>
      isCommand(value) &&
      typeof value.prompt === 'string' &&
      [value.stateFolders, value.grants, value.limits].every(isStrings),
  ],
  confineCommand: ['the command, with its changes: { ...command, args }', isCommand],
  revertFinding: ['{ reverted, message } or nothing', (value) => isObject(value) && typeof value.message === 'string'],
  defineCommands: [
    'a list of commands, each with name, summary and run',
    (value) =>
      Array.isArray(value) && value.every((item) => typeof item?.name === 'string' && typeof item.run === 'function'),
  ],
};

/** `onTap` hears of each tap, and answers with the plugin that it belongs to. */
export function createHooks(onTap: (hook: HookName, tapName: string) => string): Hooks {
  const hooks: Hooks = {
    resolveRepos: new AsyncSeriesWaterfallHook(['repos', 'request']),
    beforeStart: new AsyncSeriesHook(['request']),
    beforeCheckout: new AsyncSeriesHook(['request']),
    createWorktree: new AsyncSeriesBailHook(['request']),
    findLinks: new AsyncSeriesWaterfallHook(['links', 'request']),
    setupWorktree: new AsyncSeriesHook(['request']),
    refreshWorktree: new AsyncSeriesHook(['request']),
    planRoom: new AsyncSeriesHook(['request']),
    setupRoom: new AsyncSeriesHook(['request']),
    composePrompt: new AsyncSeriesWaterfallHook(['sections', 'request']),
    buildProviderArgs: new AsyncSeriesWaterfallHook(['launch', 'request']),
    confineCommand: new AsyncSeriesWaterfallHook(['command', 'request']),
    beforeRun: new AsyncSeriesHook(['request']),
    captureBaseline: new AsyncSeriesHook(['request']),
    checkProtected: new AsyncSeriesHook(['request']),
    revertFinding: new AsyncSeriesBailHook(['request']),
    recordEvidence: new AsyncSeriesHook(['request']),
    afterCommand: new AsyncSeriesHook(['request']),
    beforeRemove: new AsyncSeriesHook(['request']),
    removeWorktree: new AsyncSeriesBailHook(['request']),
    prune: new AsyncSeriesHook(['request']),
    progress: new SyncHook(['event']),
    defineCommands: new SyncWaterfallHook(['commands']),
    diagnose: new AsyncSeriesHook(['request']),
  };
  for (const name of Object.keys(hooks) as HookName[]) {
    const register = <Given extends Registration>(tap: Given): Given => ({
      ...tap,
      ...wrap(name, onTap(name, tap.name), tap),
    });
    hooks[name].intercept({ register });
  }
  return Object.freeze(hooks);
}

function wrap(hook: HookName, plugin: string, { type, fn }: Registration): Pick<Registration, 'type' | 'fn'> {
  const tap = (type === 'async' ? promisify(fn) : fn) as Tap;
  const awaited = (...args: unknown[]): Promise<unknown> => unlessStalled((async () => tap(...args))());
  const fail = (error: unknown): never => {
    throw tapFailure(plugin, hook, error);
  };
  const checked = (value: unknown): unknown => {
    const [expected, test] = RETURNS[hook] ?? [];
    return value === undefined || !test || test(value) ? value : fail(new Error(`it must return ${expected}.`));
  };

  if (hook === 'checkProtected')
    return { type: 'promise', fn: (check: CollectingCheck) => runGuard(plugin, awaited, check) };
  if (hook !== 'defineCommands' && hook !== 'progress') {
    return { type: 'promise', fn: (...args: unknown[]) => awaited(...args).then(checked, fail) };
  }
  const sync: Tap = (commands) => {
    try {
      return checked(tap(commands));
    } catch (error) {
      return hook === 'progress' ? undefined : fail(error);
    }
  };
  return { type, fn: sync };
}

async function runGuard(guard: string, tap: Tap, { collect, ...request }: CollectingCheck): Promise<void> {
  try {
    const returned = await tap({ ...request, report: (finding: FindingInput) => collect(guard, finding) });
    if ([returned].flat().some((item) => isObject(item) && 'message' in item))
      throw new Error('it returned a finding. Pass each one to report().');
  } catch (error) {
    collect(guard, { subject: guard, message: tapFailure(guard, 'checkProtected', error).message }, true);
  }
}

export function tapFailure(plugin: string, place: HookName | 'apply', error: unknown): RepoyokeError {
  if (isRepoyokeError(error) && place !== 'checkProtected') return error;
  // These run before anything changes, like the config. A guard that cannot run blocks.
  const early = place === 'apply' || place === 'resolveRepos' || place === 'defineCommands';
  const kind = early ? 'config' : place === 'captureBaseline' ? 'blocked' : 'unexpected';
  return new RepoyokeError(kind, `Plugin "${plugin}" failed in ${place}: ${messageOf(error)}`, {
    reason: 'plugin',
    cause: error,
    hints: ['Add --verbose to see where it threw.'],
  });
}
