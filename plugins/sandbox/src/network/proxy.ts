import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import type { Socket } from 'node:net';
import type { Environment } from '@repoyoke/core';
import { RequestError, Server } from 'proxy-chain';
import type { PrepareRequestFunctionResult } from 'proxy-chain';
import { covers, destinationOf, isLoopback, isPublic, isThisMachine } from './hosts.ts';
import type { Destination } from './hosts.ts';

export interface HostRules {
  /** Whether the destination is granted by name, wherever that leads. */
  names(destination: Destination): Promise<boolean>;
  /** What else may be reached. */
  others: 'none' | 'public' | 'all';
  /** The user's variables, which may name a proxy that all traffic has to take. */
  env: Environment;
  onRefusal(destination: Destination): void;
}

/** An HTTP proxy that lets only granted hosts through. Gives the function that hands it a connection. */
export function createProxy(rules: HostRules): (socket: Socket) => void {
  const proxy = new Server({
    prepareRequestFunction: ({ hostname, port, isHttp }) => route(rules, destinationOf(`${hostname}:${port}`), isHttp),
  });
  return (socket) => {
    // The library drops a connection with no address, as one through a Unix socket is.
    Object.defineProperty(socket, 'remoteAddress', { value: '127.0.0.1' });
    proxy.server.emit('connection', socket);
  };
}

async function route(rules: HostRules, to: Destination, isHttp: boolean): Promise<PrepareRequestFunctionResult> {
  const upstreamProxyUrl = upstreamFor(to, isHttp, rules.env);
  if (rules.others !== 'none') {
    const addresses = await lookup(to.host, { all: true }).catch((): LookupAddress[] => []);
    const isOpen = ({ address }: LookupAddress): boolean =>
      rules.others === 'all' ? !isThisMachine(address) : isPublic(address);
    if (addresses.length === 0 && !upstreamProxyUrl) throw new RequestError(`${to.host} was not found.`, 502);
    // A second look-up could give another answer than the one that was checked.
    if (addresses.every(isOpen)) return upstreamProxyUrl ? { upstreamProxyUrl } : { dnsLookup: answering(addresses) };
  }
  if (await rules.names(to)) return { upstreamProxyUrl };
  rules.onRefusal(to);
  throw new RequestError(
    `repoyoke's sandbox refused ${to.host}. plugins.sandbox.hosts in its config grants hosts.`,
    403,
  );
}

function answering(addresses: LookupAddress[]): PrepareRequestFunctionResult['dnsLookup'] {
  const answer = (_host: string, { all }: { all?: boolean }, done: (...result: unknown[]) => void): void =>
    all ? done(null, addresses) : done(null, addresses[0]!.address, addresses[0]!.family);
  return answer as PrepareRequestFunctionResult['dnsLookup'];
}

function upstreamFor(to: Destination, isHttp: boolean, env: Environment): string | undefined {
  const read = (name: string): string | undefined => env[name] || env[name.toUpperCase()];
  const exceptions = read('no_proxy')?.split(/[\s,]+/) ?? [];
  const isExcepted = exceptions
    .map((entry) => entry.replace(/^\*?\./, ''))
    .some((entry) => entry === '*' || [entry, `*.${entry}`].some((rule) => covers(destinationOf(rule), to)));
  const proxy = read(isHttp ? 'http_proxy' : 'https_proxy') ?? read('all_proxy');
  if (!proxy || isExcepted || isLoopback(to)) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}
