import type { PluginContext, RoomRequest } from '@repoyoke/core';
import type { Install, InstallStore } from './install.ts';
import { readNote, writeNote } from './room-notes.ts';
import { isUntouched } from './seal.ts';
import { moveSealed } from './transfer.ts';

/** A room takes no install but the one that it made itself, in the same place. */
export function roomInstall(room: RoomRequest, context: PluginContext<unknown>): InstallStore {
  const { previous, stateFolder } = room;
  const place = { folder: stateFolder, context };
  return {
    async take({ root, repo }, key) {
      const install = readNote<Install>(room, 'install');
      if (install?.key !== key || install.checkout !== root || !(await isUntouched(previous, install.seal, place)))
        return undefined;
      moveSealed(previous, root, install.seal);
      context.debug(`${repo.name}: the room kept its install`);
      return install;
    },
    admit: async () => [],
    remember: (install) => writeNote(room, 'install', install),
    withWorkplace: (work) => work(place),
    inTurn: (_, work) => work(),
  };
}
