import { expect, test } from 'vitest';
import { withDefaults } from '../../core/src/store/record.ts';
import { nextCommand, stateOf, transitions } from '../../core/src/task/lifecycle.ts';

const LANDED = { commit: 'c1', onto: 'c0', tip: 't1' };
const failing = (kind, reason) => ['commandEnded', { kind, reason, message: '', hints: [] }];
const withWork = (uncommitted, toLand) => ['checked', { uncommitted, toLand }];

function after(...steps) {
  const record = withDefaults({ id: 'T', repos: [{ name: 'app' }, { name: 'project' }] });
  for (const step of steps) {
    const [name, ...details] = [step].flat();
    if (name === 'finding') record.findings.push({ id: 'x' });
    else
      transitions[name](record, ...(/^(repoLanded|landingTakenBack)$/.test(name) ? [record.repos[0]] : []), ...details);
  }
  return record;
}

const COMMITTED = ['prepared', 'agentStarted', 'agentFinished', withWork(false, true)];
const IN_PART = [...COMMITTED, 'landingStarted', ['repoLanded', LANDED]];

test.each([
  ['a new task', [], 'ready', 'prepare', 'resume T'],
  ['a prepared task', ['prepared'], 'ready', 'agent', 'agent T'],
  ['preparing again', [...COMMITTED, 'prepared'], 'ready', 'merge', 'merge T'],
  ['an agent that failed', ['prepared', 'agentStarted', failing('agent')], 'failed', 'agent', 'resume T'],
  ['a check before the agent has finished', ['prepared', 'checkFellDue'], 'ready', 'agent', 'agent T'],
  ['a check of no work', ['prepared', 'agentFinished', withWork(false, false)], 'ready', 'agent', 'agent T'],
  ['a check of new work', [...COMMITTED, withWork(true, true)], 'ready', 'commit', 'commit T'],
  ['a finding', [...COMMITTED, 'checkFellDue', 'finding', failing('blocked')], 'blocked', 'check', 'status T'],
  ['a guard that is missing', [...COMMITTED, failing('blocked')], 'failed', 'merge', 'resume T'],
  ['a refusal', [...COMMITTED, failing('refused')], 'ready', 'merge', 'merge T'],
  ['a conflict', [...COMMITTED, failing('conflict', 'landing')], 'conflict', 'merge', 'sync T'],
  ['a sync after it', [...COMMITTED, failing('conflict', 'landing'), 'synced'], 'ready', 'check', 'resume T'],
  ['a rehearsal', [...COMMITTED, 'commandStarted', 'rehearsalEnded'], 'ready', 'merge', 'merge T'],
  ['a command that died', ['prepared', 'commandStarted'], 'failed', 'agent', 'resume T'],
  ['a refusal after that', ['commandStarted', 'commandStarted', failing('usage')], 'failed', 'prepare', 'resume T'],
  ['a landing that stopped', [...IN_PART, failing('refused')], 'partial', 'merge', 'resume T'],
  ['a check in the midst of it', [...IN_PART, withWork(false, false)], 'partial', 'merge', 'resume T'],
  ['a landing', [...IN_PART, 'landingFinished'], 'ready', 'remove', 'remove T'],
  ['a check after it', [...IN_PART, 'landingFinished', withWork(false, false)], 'ready', 'remove', 'remove T'],
  ['a removal', [...IN_PART, 'removalStarted', 'removed', failing('refused')], 'done', null, null],
  ['releasing a finished task', ['removalStarted', 'removed', 'released'], 'done', null, null],
  ['a release', [...COMMITTED, 'released'], 'released', 'merge', 'remove T --force'],
  ['taking it up again', [...COMMITTED, 'released', 'takenUpAgain'], 'ready', 'merge', 'merge T'],
  ['a discard', [...COMMITTED, ['removalStarted', 'rescue'], 'removed'], 'released', null, null],
  [
    'its restore',
    [...COMMITTED, 'commandStarted', ['removalStarted', 'r'], 'discardRestored'],
    'ready',
    'merge',
    'merge T',
  ],
])('%s', (_, steps, state, step, next) => {
  const record = after(...steps);

  expect([stateOf(record), record.step, nextCommand(record, stateOf(record))]).toEqual([
    state,
    step,
    next && `repoyoke ${next}`,
  ]);
});

test('earlier landings are kept, each once, and one that the user took back is not', () => {
  const [second, third] = ['c2', 'c3'].map((commit) => ({ ...LANDED, commit }));
  const landings = [LANDED, LANDED, second, third].map((landed) => ['repoLanded', landed]);

  expect(after(...landings).repos[0]).toMatchObject({ landed: third, landed_before: [LANDED, second] });
  expect(after(...landings, 'landingTakenBack').repos[0]).toMatchObject({
    landed: null,
    landed_before: [LANDED, second],
  });
});

test('a stored record gets the defaults of the fields that it lacks, and shares none with another', () => {
  const [one, other] = [1, 2].map(() => withDefaults({ id: 'T', step: 'merge', repos: [{ name: 'app' }] }));

  expect(one).toMatchObject({ step: 'merge', objections: [], repos: [{ landed_before: [] }] });
  expect(one.repos[0].landed_before).not.toBe(other.repos[0].landed_before);
});
