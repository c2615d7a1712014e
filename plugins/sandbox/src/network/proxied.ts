import type { Socket } from 'node:net';
import type { Environment, Task } from '@repoyoke/core';
import { registryOf } from '@repoyoke/provider-kit';
import { proxiesIn } from '../files/package-settings.ts';
import type { Context, Grants } from '../grants.ts';
import { covers, destinationOf } from './hosts.ts';
import type { Destination } from './hosts.ts';

export type Service = (socket: Socket) => void;

/** The proxy for one command, which adds to `refused`. Most commands never call it, so it is loaded when one does. */
export function proxyFor(task: Task, grants: Grants, context: Context, refused: Destination[]): Service {
  const isAmong = (hosts: string[], to: Destination): boolean => hosts.some((host) => covers(destinationOf(host), to));
  const load = async (): Promise<Service> =>
    (await import('./proxy.ts')).createProxy({
      names: async (to) =>
        isAmong(grants.hosts, to) ||
        isAmong(await registryOf('npm', context), to) ||
        isAmong(await registryOf('yarn', context), to),
      others: grants.otherHosts,
      env: { ...proxiesIn(grants.settings), ...task.env },
      onRefusal: (to) => refused.push(to),
    });
  let proxy: Promise<Service> | undefined;
  return async (socket) => (await (proxy ??= load()))(socket);
}

export function proxyVariables(port: number, env: Environment): Environment {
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
