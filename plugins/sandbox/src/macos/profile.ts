import { foldersAbove } from '@repoyoke/provider-kit';
import type { Entry } from '../files/view.ts';

export const SANDBOX_EXEC = '/usr/bin/sandbox-exec';

/** The ports on this machine that a command may not connect to. Every other is taken for one of its own servers. */
export type ClosedPorts = number[];

/** Names, time, logging and certificate checks. Not the Keychain, the pasteboard, or a service that starts programs. */
const SERVICES = [
  'com.apple.bsd.dirhelper',
  'com.apple.fonts',
  'com.apple.FSEvents',
  'com.apple.logd',
  'com.apple.system.logger',
  'com.apple.system.notification_center',
  'com.apple.system.opendirectoryd.libinfo',
  'com.apple.system.opendirectoryd.membership',
  'com.apple.trustd.agent',
];

/** `/System/Volumes` is left out: the user's files lie there too. */
const SYSTEM = [
  ['/System/Library', '/System/Cryptexes', '/System/Volumes/Preboot', '/Applications', '/private/var/select'],
  ['/Library/Apple', '/Library/Developer', '/Library/Frameworks', '/Library/Java', '/Library/Fonts'],
  ['/private/var/db/dyld', '/private/var/db/timezone', '/private/var/db/xcode_select_link'],
].flat();

const DEVICES = String.raw`(regex #"^/dev/(null|zero|u?random|tty|ptmx|ttys[0-9]+|dtracehelper|std(in|out|err)|fd/[0-9]+)$")`;

const BASICS = [
  '(version 1)',
  '(deny default)',
  '(allow process-exec process-fork pseudo-tty ipc-posix-sem ipc-posix-shm sysctl-read file-read-metadata)',
  '(deny process-info*)',
  '(allow signal process-info* (target same-sandbox))',
  // They hold the variables of the user's other processes.
  '(deny sysctl-read (sysctl-name-prefix "kern.procargs"))',
  `(allow mach-lookup ${SERVICES.map((name) => `(global-name "${name}")`).join(' ')})`,
  `(allow file-read* (literal "/") ${SYSTEM.map((path) => `(subpath "${path}")`).join(' ')})`,
  `(allow file-read* file-write-data file-ioctl ${DEVICES})`,
  '(allow system-socket (socket-domain AF_UNIX))',
  '(allow network-bind network-inbound (local ip "*:*"))',
  '(allow network-outbound (remote ip "localhost:*"))',
];

/** A Seatbelt profile. Of the rules that match, the last one decides, so the outer folders come first. */
export function seatbeltProfile(entries: ReadonlyMap<string, Entry>, closedPorts: ClosedPorts): string {
  const ordered = [...entries].sort(([one], [other]) => one.length - other.length);
  // A folder on the way to a closed one could be renamed, and its rule would then miss it.
  const pinned = new Set(ordered.flatMap(([path]) => [path, ...foldersAbove(path)]));
  const isFixed = (path: string): boolean => !entries.has(path) || entries.get(path)!.kind !== 'write';
  return [
    ...BASICS,
    ...closedPorts.map((port) => `(deny network-outbound (remote ip "localhost:${port}"))`),
    ...ordered.flatMap(([path, { kind }]) => rulesFor(`(subpath ${quoted(path)})`, kind)),
    `(deny file-write-unlink ${[...pinned]
      .filter(isFixed)
      .map((path) => `(literal ${quoted(path)})`)
      .join(' ')})`,
  ].join('\n');
}

function rulesFor(place: string, kind: Entry['kind']): string[] {
  const writing = kind === 'write' || kind === 'device' ? 'allow' : 'deny';
  return [
    `(${kind === 'read' ? 'allow' : writing} file-read-data file-read-xattr ${place})`,
    `(${writing} file-write* file-ioctl ${place})`,
    `(${writing} network-bind network-inbound (local unix-socket ${place}))`,
    `(${writing} network-outbound (remote unix-socket ${place}))`,
  ];
}

function quoted(path: string): string {
  return `"${path.replaceAll(/["\\]/g, '\\$&')}"`;
}
