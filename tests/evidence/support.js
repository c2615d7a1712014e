import { readFileSync, writeFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { expect } from 'vitest';

export const read = (file) => readFileSync(file, 'utf8');

const SCHEMA = read(new URL('../../plugins/evidence/evidence.schema.json', import.meta.url));

/** The shipped schema lets later fields through. This one does not, so that nothing is written undescribed. */
const closed = JSON.parse(SCHEMA, (_, value) =>
  value?.properties ? { ...value, additionalProperties: false } : value,
);
const validate = new Ajv({ allowUnionTypes: true, allErrors: true }).compile(closed);

/** The files that a report names, with the evidence checked against its schema. */
export function recordsOf({ records }) {
  const evidence = JSON.parse(read(records.evidence));
  validate(evidence);
  expect(validate.errors).toBeNull();
  return { evidence, result: read(records.result), summary: read(records.summary) };
}

export function editEvidence({ records }, edit) {
  const evidence = JSON.parse(read(records.evidence));
  edit(evidence);
  writeFileSync(records.evidence, JSON.stringify(evidence));
}

export const RUN = { provider: 'command', prompt: 'Do the task' };

/** Lets a test run `evidence` in this process, as a plugin that wraps it would. */
export async function openWithCommand(workspace, options = {}) {
  let commands;
  const spy = { name: 'spy', apiVersion: 1, apply: (hooks) => void (commands = () => hooks.defineCommands.call([])) };
  const project = await workspace.open({ ...options, plugins: [...(options.plugins ?? []), spy] });
  const { run } = commands().find(({ name }) => name === 'evidence');
  return { project, evidence: (task, flags = {}) => run({ project, args: [task], options: flags, json: false }) };
}

/** A provider whose script ends with the given events, and whose launch has the given fields. */
export function reportingProvider(script, events, fields = {}) {
  return {
    name: 'reporter',
    apiVersion: 1,
    provider: { command: 'sh' },
    apply(hooks) {
      hooks.buildProviderArgs.tap('reporter', (launch) => ({
        ...launch,
        ...fields,
        args: ['-ec', script],
        finish: async () => events,
      }));
    },
  };
}
