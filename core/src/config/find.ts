import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import cosmiconfig, { type Loader } from 'cosmiconfig';
import explorer from 'cosmiconfig/dist/Explorer.js';
import { isRepoyokeError, RepoyokeError } from '../errors.ts';
import { listFolder, readIfPresent } from '../support/files.ts';
import { readUserFile, syntaxError } from './data-file.ts';
import { readDataFile } from './read-data.ts';

export interface FoundConfig {
  file: string;
  content: unknown;
  /** Where its relative paths start, if not at the file's folder. */
  folder?: string;
  /** For a plugin's config: the `--plugin` flags that would find it again. */
  flags?: string[];
}

const NAME = 'repoyoke';
const CONFIG_LIMIT_MB = 1;
const SEARCH_PLACES = [
  ...cosmiconfig.getDefaultSearchPlaces(NAME).filter((place) => !place.endsWith('.ts')),
  ...['yaml', 'yml', 'json'].map((extension) => `${NAME}.config.${extension}`),
];

/** What people call a config by mistake. `repoyoke` and `repoyoke.js` are left out: those may be their scripts. */
const NEAR_NAME =
  /^(\.config\/)?\.?repo-?yoke(([._-]?(rc|conf|config)|\/config)(\.[cm]?[jt]s)?|([._-]?(rc|conf|config)|\/config)?\.(ya?ml|json[c5]?|toml)(\.txt)?)$|^\.repoyoke$/i;

/** The first config in these folders. One that would be passed over is refused: a task would land without its rules. */
export async function searchConfig(folders: string[]): Promise<FoundConfig | undefined> {
  for (const folder of folders) {
    const [first, ...others] = await configsIn(folder);
    const near = nearNamesIn(folder);
    if (!first && near[0]) throw misnamed(near[0]);
    if (!first) continue;
    // Beside a config, a JSON file is more likely our own output. One that the first names is imported by it.
    const unread = [...others, ...near.filter((file) => !file.endsWith('.json'))].find(
      (other) => other.toLowerCase() !== first.toLowerCase() && !readIfPresent(first)?.includes(basename(other)),
    );
    if (!unread) return loadConfigFile(first);
    throw new RepoyokeError('config', `${first} and ${unread} are both configs, and only one can be read.`, {
      hints: ['Keep one of them, or choose with --config <file>.'],
    });
  }
  return undefined;
}

/** Runs none of them. */
export async function configsIn(folder: string): Promise<string[]> {
  const files = SEARCH_PLACES.map((place) => join(folder, place)).filter((file) => existsSync(file));
  const manifest = join(folder, 'package.json');
  // A package.json that does not mention us is not ours to object to.
  const isOurs =
    readIfPresent(manifest)?.includes(`"${NAME}"`) && (await loadConfigFile(manifest, { runsScripts: false })).content;
  return files.filter((file) => file !== manifest || isOurs);
}

function nearNamesIn(folder: string): string[] {
  if (folder.endsWith('/.github/workflows')) return [];
  const names = ['.', '.config', `.${NAME}`].flatMap((inner) =>
    listFolder(join(folder, inner)).map((name) => join(inner, name)),
  );
  // An empty one holds no rules, and may be where a shell is about to put our output.
  const holdsText = (name: string): boolean => {
    const stats = statSync(join(folder, name), { throwIfNoEntry: false });
    return stats?.isFile() === true && stats.size > 0;
  };
  return names.filter((name) => NEAR_NAME.test(name) && holdsText(name)).map((name) => join(folder, name));
}

function misnamed(file: string): RepoyokeError {
  const extension = /\.(json|[cm]?js)/i.exec(basename(file))?.[1]?.toLowerCase() ?? 'yaml';
  return new RepoyokeError('config', `${file} looks like a config, but is not read under that name.`, {
    hints: [`Rename it to ${NAME}.config.${extension}; it can be YAML, JSON or JS. If it is no config, move it away.`],
  });
}

/** The folder whose search would find this file. Undefined for a name that only `--config` reaches. */
export function searchedFrom(file: string): string | undefined {
  return [dirname(dirname(file)), dirname(file)].find((folder) =>
    SEARCH_PLACES.some((place) => join(folder, place) === file),
  );
}

/** Reads JSON, YAML or JS by the file's ending. Unless it `runsScripts`, JS counts as empty. */
export async function loadConfigFile(file: string, { runsScripts = true } = {}): Promise<FoundConfig> {
  // The explorer reads the whole file before any loader sees it.
  readUserFile(file, CONFIG_LIMIT_MB);
  const data: Loader = (path) => readDataFile(path, CONFIG_LIMIT_MB);
  const script: Loader = async (path) => (runsScripts ? (await import(pathToFileURL(path).href)).default : null);
  // Not `cosmiconfig()`: it runs any `.config/config.js` in the working directory, which an agent may have written.
  const reader = new explorer.Explorer({
    moduleName: NAME,
    searchPlaces: [],
    mergeImportArrays: true,
    transform: (result: unknown) => result,
    loaders: { '.js': script, '.cjs': script, '.mjs': script, default: data },
  });
  try {
    return { file, content: (await reader.load(file))?.config ?? undefined };
  } catch (error) {
    throw isRepoyokeError(error) ? error : syntaxError(file, error);
  }
}
