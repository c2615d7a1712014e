import { messageOf, RepoyokeError } from '@repoyoke/core';
import type { Task } from '@repoyoke/core';
import { readIfPresent } from '@repoyoke/core/helpers';
import { Ajv } from 'ajv';
import schema from '../../evidence.schema.json' with { type: 'json' };
import { fileOf, FORMAT_VERSION } from './format.ts';
import type { Evidence } from './format.ts';

export function readEvidence(task: Task): Evidence {
  const file = fileOf(task, 'evidence');
  const unusable = (problem: string, hint = `repoyoke status ${task.id}`): RepoyokeError =>
    new RepoyokeError('usage', `The evidence of ${task.id} ${problem}`, { reason: 'no-evidence', hints: [hint] });

  const text = readIfPresent(file);
  if (text === undefined) throw unusable(`has not been written: there is no ${file}.`);

  let stored: { version?: unknown } | null;
  try {
    stored = JSON.parse(text.replace(/^\uFEFF/, ''));
  } catch (error) {
    throw unusable(`is damaged: ${file}: ${messageOf(error)}`);
  }
  if (typeof stored?.version === 'number' && stored.version > FORMAT_VERSION) {
    throw unusable(`has format ${stored.version}, which a later release wrote: ${file}`, 'Upgrade repoyoke.');
  }

  const ajv = new Ajv({ allowUnionTypes: true, validateSchema: false });
  if (ajv.validate<Evidence>(schema, stored)) return stored;
  throw unusable(`is damaged: ${file}: ${ajv.errorsText(ajv.errors, { dataVar: '' })}`);
}
