import { cutShort, readIfPresent, userPath } from '@repoyoke/core/helpers';
import { liesIn, statOf } from './files/view.ts';
import type { View } from './files/view.ts';
import type { Grants } from './grants.ts';
import type { Destination } from './network/hosts.ts';

const MOST_NAMED = 12;
const MOST_LINES = 200;
const LONGEST_LINE = 2000;

const NO_CONNECTION = /refused|(not|n't|failed to|unable to) (connect|reach)/i;
const NO_READING = /no such file|ENOENT|not found|not exist|cannot (find|open)|permission denied|EACCES/i;
const NO_WRITING = /read-only file system|EROFS|not permitted|EPERM/i;
const PATH = /(["'`‘])(~?\/[^"'`’\n]+)["'`’]|(?<![\w./])(?:unix:\/\/)?(~?\/[^\s:"'`’,)]+)/g;

/**
 * Collects what a command was refused, to name the config line that grants it. The proxy knows the hosts. A closed port
 * or a hidden file leaves no trace but the command's own complaint, so its output is searched for those.
 */
export class Refusals {
  readonly hosts: Destination[] = [];
  readonly #complaints: string[] = [];

  hear(line: string): void {
    const start = cutShort(line, LONGEST_LINE);
    if (![NO_CONNECTION, NO_READING, NO_WRITING].some((pattern) => pattern.test(start))) return;
    if (this.#complaints.push(start) > MOST_LINES) this.#complaints.shift();
  }

  /** `ours` are folders that no config line opens. */
  hints(commandLine: string[], grants: Grants, view: View, ours: string[]): string[] {
    const pathsAfter = (pattern: RegExp): string[] =>
      this.#complaints
        .filter((line) => pattern.test(line))
        .flatMap((line) => Array.from(line.matchAll(PATH), ([, , quoted, bare]) => quoted ?? bare!))
        .flatMap((path) => view.resolve(userPath(path, '/', grants.env)) ?? [])
        .filter((path) => !liesIn(path, [...ours, '/proc', '/sys']) && view.entries.get(path)?.kind !== 'private');
    const isUnseen = (path: string): boolean => Boolean(statOf(path)) && !view.shows(path) && path !== grants.home;
    const unseen = [...pathsAfter(NO_READING), ...pathsAfter(NO_CONNECTION)].filter(isUnseen);
    const isPlain = (path: string): boolean => statOf(path)!.isFile() || statOf(path)!.isDirectory();
    const unwritten = pathsAfter(NO_WRITING).filter(
      (path) => !view.isWritable(path) && !liesIn(path, ['/bin', '/usr/bin']),
    );
    const hosts = this.hosts.map(({ host, port }) => (port === 80 || port === 443 ? host : `${host}:${port}`));
    return [
      hint('refused these hosts', 'hosts', hosts),
      hint("keeps this machine's ports closed", 'ports', this.#ports(commandLine, grants)),
      hint('hid these paths', 'readable', unseen.filter(isPlain)),
      hint('refused to write or open these paths', 'writable', [
        ...unwritten,
        ...unseen.filter((path) => !isPlain(path)),
      ]),
      hint('withheld these variables', 'env', grants.withheld),
    ].flat();
  }

  #ports(commandLine: string[], { env, ports }: Grants): number[] {
    const complaints = this.#complaints.filter((line) => NO_CONNECTION.test(line));
    const numbersIn = (texts: unknown[]): number[] =>
      (texts.join(' ').match(/(?<![\w.])\d{2,5}(?![\w.])/g) ?? []).map(Number);
    const mentioned = numbersIn([...complaints, ...commandLine, ...(complaints.length > 0 ? Object.values(env) : [])]);
    const namesNoPort = complaints.some(
      (line) => /connection refused/i.test(line) && !/(:|port |, )\d{2,5}/.test(line),
    );
    if (mentioned.length === 0 && !namesNoPort) return [];
    const closed = listeningPorts().filter((port) => !ports.includes(port));
    const named = closed.filter((port) => mentioned.includes(port));
    return named.length === 0 && namesNoPort ? closed : named;
  }
}

function hint(what: string, key: string, all: (string | number)[]): string[] {
  const values = [...new Set(all)].slice(0, MOST_NAMED).map((value) => JSON.stringify(value));
  const line = `plugins: { sandbox: { ${key}: [${values.join(', ')}] } }`;
  return values.length > 0 ? [`The sandbox ${what}. Grant those that the task needs: ${line}`] : [];
}

function listeningPorts(): number[] {
  const tables = ['tcp', 'tcp6'].map((name) => readIfPresent(`/proc/net/${name}`) ?? '').join('');
  return Array.from(tables.matchAll(/:([\dA-F]{4}) 0+:0000 0A /g), ([, port]) => Number.parseInt(port!, 16));
}
