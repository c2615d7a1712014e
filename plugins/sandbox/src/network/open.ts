import type { Socket } from 'node:net';
import type { ConfineRequest, Environment } from '@repoyoke/core';
import { registryOf } from '@repoyoke/provider-kit';
import type { Context, Grants } from '../grants.ts';
import { forwardTo, Gateway } from './gateway.ts';
import type { Service } from './gateway.ts';
import { covers, destinationOf } from './hosts.ts';
import type { Destination } from './hosts.ts';
import { LAZY_FETCH_PORT, serveObjects } from './lazy-fetch.ts';
import { Entrance } from './visitors.ts';

/** Inside the sandbox, just below the ports that tasks get. */
const PROXY_PORT = 11_999;

export interface Network {
  /** The ports inside the sandbox that lead to the gateway. */
  ports: number[];
  env: Environment;
  close(): void;
}

/** Opens, as sockets in `folder`, every way into and out of one command's network. The proxy adds to `refused`. */
export function openNetwork(
  folder: string,
  { task }: ConfineRequest,
  grants: Grants,
  context: Context,
  refused: Destination[],
): Network {
  const gateway = new Gateway(folder);

  const isAmong = (hosts: string[], to: Destination): boolean => hosts.some((host) => covers(destinationOf(host), to));
  let proxy: Promise<Service> | undefined;
  const loadProxy = async (): Promise<Service> =>
    (await import('./proxy.ts')).createProxy({
      names: async (to) =>
        isAmong(grants.hosts, to) ||
        isAmong(await registryOf('npm', context), to) ||
        isAmong(await registryOf('yarn', context), to),
      others: grants.otherHosts,
      env: task.env,
      onRefusal: (to) => refused.push(to),
    });
  gateway.serve(PROXY_PORT, async (socket: Socket) => (await (proxy ??= loadProxy()))(socket));

  gateway.serve(LAZY_FETCH_PORT, serveObjects(task));
  for (const port of grants.ports) gateway.serve(port, forwardTo(port));
  const first = Number(task.env.REPOYOKE_PORT);
  const entrance = first ? new Entrance(first) : undefined;
  if (entrance) gateway.serve('visitors', (line) => entrance.addLine(line));
  return {
    ports: [PROXY_PORT, LAZY_FETCH_PORT, ...grants.ports],
    env: proxyVariables(PROXY_PORT, grants.env),
    close() {
      entrance?.close();
      gateway.close();
    },
  };
}

function proxyVariables(port: number, env: Environment): Environment {
  const address = `http://127.0.0.1:${port}`;
  const usual = {
    http_proxy: address,
    https_proxy: address,
    no_proxy: 'localhost,127.0.0.1,::1',
    all_proxy: undefined,
  };
  const forJava = ['http', 'https']
    .map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${port}`)
    .join(' ');
  return {
    ...Object.fromEntries(
      Object.keys(env)
        .filter((name) => /^npm_config_(https?_|no)?proxy$/i.test(name))
        .map((name) => [name, undefined]),
    ),
    ...usual,
    ...Object.fromEntries(Object.entries(usual).map(([name, value]) => [name.toUpperCase(), value])),
    // These tools do not read the usual ones by themselves.
    NODE_USE_ENV_PROXY: '1',
    YARN_HTTP_PROXY: address,
    YARN_HTTPS_PROXY: address,
    GRADLE_OPTS: `${env.GRADLE_OPTS ?? ''} ${forJava}`.trim(),
    MAVEN_OPTS: `${env.MAVEN_OPTS ?? ''} ${forJava} -Daether.connector.http.useSystemProperties=true`.trim(),
  };
}
