import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Runtime } from '../runtime.ts';
import { secretsIn } from '../support/known-secrets.ts';
import { redact } from '../support/redact.ts';
import { firstLine } from '../support/text.ts';
import type { OpenTask } from './open-task.ts';

const LONGEST_SLUG = 40;
/** Enough for front matter and a first line. Redacting a whole prompt could take long. */
const START_OF_PROMPT = 20_000;

/** The prompt's first line, as it may be committed. */
export function headingOf(task: OpenTask): string {
  return firstLine(task.portable(task.prompt?.slice(0, START_OF_PROMPT) ?? ''));
}

/** The first words of a text, as an id or a branch can hold them. Empty if it has none. */
function slugOf(text: string): string {
  const line = text.normalize().toLowerCase().replaceAll(/['’]/g, '');
  const letters = Array.from(line.match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu)?.join('-') ?? '');
  const start = letters.slice(0, LONGEST_SLUG + 1).join('');
  return letters.length > LONGEST_SLUG ? start.replace(/-[^-]*$/, '') : start;
}

/** An id from the prompt that no task has had. */
export function newTaskId({ store, env, config, pluginOptions }: Runtime, prompt: string): string {
  const secrets = secretsIn([env, config.plugins, pluginOptions]);
  const stem = slugOf(firstLine(redact(prompt.slice(0, START_OF_PROMPT), secrets))) || 'task';
  const isTaken = (id: string): boolean => [store.stateFolder(id), join(store.base, id)].some(existsSync);
  let id = stem;
  for (let suffix = 2; isTaken(id); suffix++) id = `${stem}-${suffix}`;
  return id;
}

/** A task with no prompt has no slug: the template does without it, or else has the id in its place. */
export function branchFrom(template: string, task: OpenTask): string {
  const slug = slugOf(headingOf(task));
  const saysTask =
    /\{(task|item)\}/.test(template) && (slug === '' || [task.id, task.id.replace(/-\d+$/, '')].includes(slug));
  return fill(saysTask ? template.replace(/[-_/.]\{slug\}|\{slug\}[-_/.]?/, '') : template, task, {
    slug: slug || task.id,
  });
}

/** The template shapes the first line. One that has that shape already stays as it is. */
export function messageFrom(template: string, task: OpenTask, message: string): string {
  const [subject = '', ...body] = message.split('\n');
  const [before = '', after = ''] = template.split('{subject}').map((part) => fill(part, task, {}));
  if (template.includes('{subject}') && subject.startsWith(before) && message.trimEnd().endsWith(after.trimEnd()))
    return message;
  return [fill(template, task, { subject }), ...body].join('\n');
}

function fill(template: string, { id, record }: OpenTask, more: Record<string, string>): string {
  const values: Record<string, string> = { task: id, item: (record.start.reference ?? id).split(':').at(-1)!, ...more };
  return template.replaceAll(/\{(task|item|slug|subject)\}/g, (whole, name: string) => values[name] ?? whole);
}
