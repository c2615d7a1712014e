// What the built-in plugins share with core. Unlike the main entry, any release may change it.

export { GLOBAL_FLAGS } from './cli/program.ts';
export { renderStat } from './cli/render.ts';
export { err, nextLine, out, paintState, paragraphs } from './cli/style.ts';
export { readDataFile } from './config/read-data.ts';
export { configFolder, userPath } from './config/locate.ts';
export { blobSizes, readBlobs } from './git/blobs.ts';
export { gitFolderOf, readReflog } from './git/git-folders.ts';
export { ignoredAmong } from './git/ignore.ts';
export { DISPOSABLE_FOLDERS } from './git/inventory.ts';
export { listTree } from './git/listing.ts';
export { diskPath, foldCase, isReachable, nulTerminated, parentsOf, rawPathOf } from './git/paths.ts';
export { contains, hasCommit, shortId, upstreamHoldsChangesOf } from './git/refs.ts';
export { gitConfigText, isOn, readGitConfig, settingOf } from './git/settings.ts';
export { dirtyFilesOfSubmodule, OFFLINE } from './git/submodules.ts';
export { countChanges, diffTrees, SUBMODULE_MODE, SYMLINK_MODE } from './git/trees.ts';
export { absolutePathOf, absoluteSearchPaths, withGitSettings } from './process/environment.ts';
export { argvOf } from './process/exec.ts';
export { isProcessAlive, isStillRunning, signal, stampOf } from './process/running.ts';
export { errorCode, ifPresent, isInside, isSamePath, listFolder, lstatIfPresent } from './support/files.ts';
export { readIfPresent, realPath, statSignature, writePrivateFile } from './support/files.ts';
export { isObject } from './support/is-object.ts';
export { parseJson } from './support/json.ts';
export { hideUrlCredentials } from './support/redact.ts';
export { isSecretName, looksRandom, piecesOf, secretsInFile } from './support/known-secrets.ts';
export { mapStrings, redact } from './support/redact.ts';
export { foldRenames, shownPath, type ShownChange } from './support/renames.ts';
export { findShapes } from './support/secret-shapes.ts';
export { table } from './support/table.ts';
export {
  cutShort,
  didYouMean,
  fenced,
  firstLine,
  listSome,
  plural,
  printable,
  printableLine,
  showCommand,
  showNumber,
} from './support/text.ts';
export { fetchUpstream } from './worktree/upstream.ts';
