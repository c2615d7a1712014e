import { join } from 'node:path';
import type { PluginContext, RoomRequest } from '@repoyoke/core';
import { writePrivateFile } from '@repoyoke/core/helpers';
import { readInstall, type InstallStore } from './install.ts';
import { isUntouched } from './seal.ts';
import { moveSealed } from './transfer.ts';

/** A room takes no install but the one that it made itself, in the same place. */
export function roomInstall({ previous, stateFolder }: RoomRequest, context: PluginContext<unknown>): InstallStore {
  const file = join(stateFolder, 'install.json');
  const place = { folder: stateFolder, context };
  return {
    async take({ root, repo }, key) {
      const install = readInstall(file);
      if (install?.key !== key || install.checkout !== root || !(await isUntouched(previous, install.seal, place)))
        return undefined;
      moveSealed(previous, root, install.seal);
      context.debug(`${repo.name}: the room kept its install`);
      return install;
    },
    admit: async () => [],
    remember: (install) => writePrivateFile(file, JSON.stringify(install)),
    withWorkplace: (work) => work(place),
    inTurn: (_, work) => work(),
  };
}
