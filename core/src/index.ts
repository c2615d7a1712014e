/// <reference types="node" preserve="true" />
export type * from './contract/agent.ts';
export type * from './contract/command.ts';
export type * from './contract/config.ts';
export type * from './contract/git.ts';
export type * from './contract/hooks.ts';
export * from './contract/plugin.ts';
export type * from './contract/project.ts';
export type * from './contract/report.ts';
export type * from './contract/task.ts';
export { main } from './cli/main.ts';
export { openProjectWith } from './project/open-project.ts';
export { EXIT_CODES, isRepoyokeError, messageOf, RepoyokeError } from './errors.ts';

// What plugins commonly need, so that each does not write it again.
export { configFolder, userPath } from './config/locate.ts';
export { conditionOf, stampCheckout, stampFolder, type FolderCondition } from './git/folder-stamps.ts';
export { readReflog } from './git/git-folders.ts';
export { ignoredAmong } from './git/ignore.ts';
export { DISPOSABLE_FOLDERS } from './git/inventory.ts';
export { listTree } from './git/listing.ts';
export { diskPath, displayPath, isReachable, nulTerminated, parentsOf, rawPathOf } from './git/paths.ts';
export { shortId } from './git/refs.ts';
export { readGitConfig, settingOf } from './git/settings.ts';
export { dirtyFilesOfSubmodule, OFFLINE } from './git/submodules.ts';
export { countChanges, diffTrees, SUBMODULE_MODE, SYMLINK_MODE } from './git/trees.ts';
export { isProcessAlive } from './process/running.ts';
export { errorCode, ifPresent, isInside, listFolder, lstatIfPresent } from './support/files.ts';
export { readIfPresent, realPath, statSignature, writePrivateFile } from './support/files.ts';
export { isObject } from './support/is-object.ts';
export { parseJson } from './support/json.ts';
export { table } from './support/table.ts';
export { cutShort, listSome, plural, printable, printableLine, showCommand, showNumber } from './support/text.ts';
