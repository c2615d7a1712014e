import { join } from 'node:path';
import type { View } from './view.ts';

const SYSTEM = [
  ['/usr', '/etc', '/sys', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32'],
  ['/nix/store', '/gnu/store', '/run/current-system', '/snap', '/opt/google', '/opt/microsoft'],
  ['/var/lib/ca-certificates', '/var/lib/gems', '/var/cache/fontconfig'],
].flat();

/** Below `/etc`. No other user could read them anyway. */
const ROOTS_SECRETS = [
  ['shadow', 'shadow-', 'gshadow', 'gshadow-', 'krb5.keytab', 'ssl/private', 'pki/tls/private'],
  ['apt/auth.conf', 'apt/auth.conf.d', 'letsencrypt', 'wireguard', 'kubernetes'],
].flat();

export function showSystem(view: View): void {
  for (const path of SYSTEM) view.show(path);
  // Where its own settings have an owner with no name in the sandbox, ssh refuses to start.
  view.hide('/etc/ssh');
  view.hide('/usr/local/var');
  for (const name of process.getuid?.() === 0 ? ROOTS_SECRETS : []) view.hide(join('/etc', name));
}
