import type { ErrorObject, ValidateFunction } from 'ajv';
import { RepoyokeError } from '../errors.ts';
import { didYouMean } from '../support/text.ts';

export type Schema = Record<string, unknown>;

export const AJV_OPTIONS = { allErrors: true, verbose: true, strict: false, logger: false } as const;

/** Every way in which `value` misses the schema, each as `key: what is wrong`. */
export async function schemaProblems(schema: Schema, value: unknown, key = ''): Promise<string[]> {
  const validate = await validatorFor(schema);
  return validate(value) ? [] : [...new Set(validate.errors!.map((error) => describe(error, key)))];
}

/** Reports all problems at once. */
export function throwProblems(problems: string[], hints: string[] = []): void {
  if (problems.length === 0) return;
  const message = problems.length === 1 ? problems[0]! : `${problems.length} problems:\n${problems.join('\n')}`;
  throw new RepoyokeError('config', message, { hints });
}

async function validatorFor(schema: Schema): Promise<ValidateFunction> {
  const { precompiled } = await import('./precompiled.ts');
  const ready = precompiled.get(JSON.stringify(schema));
  if (ready) return ready;
  const { default: ajv } = await import('ajv');
  return new ajv.Ajv(AJV_OPTIONS).compile(schema);
}

function describe(error: ErrorObject, root: string): string {
  const steps = error.instancePath
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
  if (error.keyword === 'additionalProperties') steps.push(error.params.additionalProperty);
  const key = steps.reduce((path, step) => path + (/^\d+$/.test(step) ? `[${step}]` : `${path && '.'}${step}`), root);
  return `${key || 'the top level'}: ${explain(error)}`;
}

function explain({ keyword, params, parentSchema, data, message }: ErrorObject): string {
  switch (keyword) {
    case 'additionalProperties':
      return `unknown key.${didYouMean(params.additionalProperty, Object.keys(parentSchema?.properties ?? {}))}`;
    case 'required':
      return `"${params.missingProperty}" is missing.`;
    case 'enum':
      return `must be one of ${params.allowedValues.join(', ')}.${didYouMean(String(data), params.allowedValues.map(String))}`;
    case 'type': {
      const types = [params.type].flat().filter((type) => type !== 'null');
      const needsQuotes = types.includes('string') && (typeof data === 'number' || data instanceof Date);
      return `must be ${types.join(' or ')}.${needsQuotes ? ' Put it in quotes.' : ''}`;
    }
    case 'minItems':
      return params.limit === 1 ? 'must not be empty.' : `${message}.`;
    case 'not':
    case 'pattern':
      return `${JSON.stringify(data)} is not allowed. ${parentSchema?.description ?? message}`;
    default:
      return `${message}.`;
  }
}
