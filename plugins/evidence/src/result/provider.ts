import type { AgentRun, Usage } from '@repoyoke/core';
import { plural } from '@repoyoke/core/helpers';
import prettyMs from 'pretty-ms';
import type { Evidence } from '../record/format.ts';
import { code, list, withMessage } from './document.ts';
import type { Entry, Line } from './document.ts';
import type { Reader } from './outcome.ts';

const USAGE: Record<keyof Usage, (amount: number) => string> = {
  input_tokens: (amount) => plural(amount, 'input token'),
  output_tokens: (amount) => plural(amount, 'output token'),
  premium_requests: (amount) => plural(amount, 'premium request'),
  cost_usd: (amount) => `${amount.toFixed(amount < 0.1 ? 4 : 2)} USD`,
};

/** One account for each provider and model, however often it ran. */
export function provider({ agent_runs }: Evidence, reader: Reader): Entry[] {
  const agents = new Map<string, AgentRun[]>();
  for (const run of agent_runs) {
    const key = JSON.stringify([run.provider, run.model]);
    agents.set(key, [...(agents.get(key) ?? []), run]);
  }
  return [...agents.values()].flatMap((runs) => account(runs, reader));
}

export function finalMessage({ agent_runs }: Evidence): Entry[] {
  const text = agent_runs.at(-1)?.final_message.trim();
  return text ? [{ block: { kind: 'prose', text } }] : [];
}

function account(runs: AgentRun[], reader: Reader): Entry[] {
  const { provider: name, model, log } = runs.at(-1)!;
  const version = runs.findLast((run) => run.version)?.version;
  const duration = prettyMs(runs.reduce((sum, run) => sum + run.duration_ms, 0));
  const confined = runs.every((run) => run.confined);
  const usage = totalUsage(runs);
  const each = (label: string, texts: string[], tone?: Entry['tone']): Entry[] =>
    list([...new Set(texts)], (text) => withMessage([`${label}: `], text, tone), 10);

  const heading: Line = [code(name)];
  if (version) heading.push(' version ', code(version));
  if (model) heading.push(', model ', code(model));
  heading.push(`: ${plural(runs.length, 'run')}, ${duration}`);

  const failures = runs.flatMap(({ failure }) => (failure ? `${failure.kind}: ${failure.message}` : []));
  const refused = runs.flatMap((run) => run.refused);
  const grants = runs.flatMap((run) => run.grants);
  const limits = runs.flatMap((run) => run.limits);
  return [
    { line: heading },
    ...each('Confined', [confined ? 'yes' : 'no'], confined ? 'good' : 'caution'),
    ...each('Granted', grants),
    ...each('Limit', limits, 'caution'),
    ...each('Usage', usage ? [usage] : []),
    ...each('Refused', refused, 'caution'),
    ...each('Failed', failures, 'bad'),
    ...list(reader === 'owner' ? [log] : [], (file) => ({ line: ['Log: ', code(file)] })),
  ];
}

function totalUsage(runs: AgentRun[]): string {
  const totals = Object.entries(USAGE).flatMap(([key, show]) => {
    const amounts = runs.flatMap(({ usage }) => usage[key as keyof Usage] ?? []);
    return amounts.length > 0 ? show(amounts.reduce((sum, amount) => sum + amount)) : [];
  });
  return totals.join(', ');
}
