import { BlockList, isIP } from 'node:net';
import { networkInterfaces } from 'node:os';

export interface Destination {
  /** Lower case, and without the brackets of an IPv6 address. */
  host: string;
  /** Undefined stands for any. */
  port?: number;
}

const LOOPBACK_NAMES = ['localhost', '127.0.0.1', '::1'];

const THIS_MACHINE = ['0.0.0.0/8', '127.0.0.0/8', '::/127'];
const NOT_PUBLIC = [
  ['10.0.0.0/8', '100.64.0.0/10', '169.254.0.0/16', '172.16.0.0/12', '192.0.0.0/24', '192.168.0.0/16', '224.0.0.0/3'],
  ['::/96', '64:ff9b:1::/48', 'fc00::/7', 'fe80::/9', 'ff00::/8'],
].flat();

/** Reads `name`, `*.name`, `name:port` or a URL. */
export function destinationOf(text: string): Destination {
  const [, scheme, host = text, port] =
    /^(?:(\w+):\/\/(?:[^/]*@)?)?(\[.*?\]|[^:/]*)(?::(\d+))?(?:[/?#]|$)/.exec(text) ?? [];
  const usual = scheme && (scheme === 'http' ? 80 : 443);
  return { host: host.toLowerCase().replaceAll(/^\[|\]$|\.$/g, ''), port: Number(port) || usual || undefined };
}

export function covers(rule: Destination, { host, port }: Destination): boolean {
  const isSameHost = rule.host.startsWith('*.') ? host.endsWith(rule.host.slice(1)) : rule.host === host;
  return isSameHost && (rule.port === undefined || rule.port === port);
}

/** Programs reach these past any proxy, so the sandbox has to forward the port itself. */
export function isLoopback({ host }: Destination): boolean {
  return LOOPBACK_NAMES.includes(host);
}

export function isThisMachine(address: string): boolean {
  const own = Object.values(networkInterfaces()).flatMap((addresses = []) => addresses.map((entry) => entry.address));
  return isAmong(address, [...THIS_MACHINE, ...own]);
}

export function isPublic(address: string): boolean {
  return !isThisMachine(address) && !isAmong(address, NOT_PUBLIC);
}

function isAmong(address: string, ranges: string[]): boolean {
  const familyOf = (text: string): 'ipv4' | 'ipv6' => (isIP(text) === 6 ? 'ipv6' : 'ipv4');
  const list = new BlockList();
  for (const [first = '', bits] of ranges.map((range) => range.split('/')))
    if (bits) list.addSubnet(first, Number(bits), familyOf(first));
    else list.addAddress(first, familyOf(first));
  return list.check(address, familyOf(address));
}
