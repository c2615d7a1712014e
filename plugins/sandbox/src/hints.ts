import type { Destination } from './network/hosts.ts';

const MOST_NAMED = 12;

function grantLine(key: string, values: (string | number)[]): string {
  return `plugins: { sandbox: { ${key}: ${JSON.stringify(values.slice(0, MOST_NAMED)).replaceAll(',', ', ')} } }`;
}

/** What a failed command was refused, each with the config line that grants it. */
export function refusalHints(refused: Destination[], withheld: string[]): string[] {
  const hosts = [...new Set(refused.map(({ host, port }) => (port === 80 || port === 443 ? host : `${host}:${port}`)))];
  return [
    ...(hosts.length > 0 ? [`The sandbox refused these hosts. To grant them: ${grantLine('hosts', hosts)}`] : []),
    ...(withheld.length > 0
      ? [`The sandbox withheld these variables. To pass those that it needs: ${grantLine('env', withheld)}`]
      : []),
  ];
}
