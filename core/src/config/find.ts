import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import cosmiconfig, { type Loader } from 'cosmiconfig';
import explorer from 'cosmiconfig/dist/Explorer.js';
import { isRepoyokeError } from '../errors.ts';
import { parseJson } from '../support/json.ts';
import { readUserFile, syntaxError } from './data-file.ts';

export interface FoundConfig {
  file: string;
  content: unknown;
}

const NAME = 'repoyoke';
const CONFIG_LIMIT_MB = 1;
const SEARCH_PLACES = [
  ...cosmiconfig.getDefaultSearchPlaces(NAME).filter((place) => !place.endsWith('.ts')),
  ...['yaml', 'yml', 'json'].map((extension) => `${NAME}.config.${extension}`),
];

/** The first config in these folders. */
export async function searchConfig(folders: string[]): Promise<FoundConfig | undefined> {
  for (const file of folders.flatMap((folder) => SEARCH_PLACES.map((place) => join(folder, place)))) {
    if (!existsSync(file)) continue;
    // A package.json that does not mention us is not ours to object to.
    if (basename(file) === 'package.json' && !readUserFile(file, Infinity).includes(`"${NAME}"`)) continue;
    const content = await loadDataFile(file, CONFIG_LIMIT_MB);
    if (content !== undefined || basename(file) !== 'package.json') return { file, content };
  }
  return undefined;
}

export async function loadConfigFile(file: string): Promise<FoundConfig> {
  return { file, content: await loadDataFile(file, CONFIG_LIMIT_MB) };
}

/** Reads JSON, YAML or JS by the file's ending. Undefined for an empty file. */
export async function loadDataFile(file: string, megabytes: number): Promise<unknown> {
  readUserFile(file, megabytes);
  const text = (path: string): string => readUserFile(path, megabytes);
  const json: Loader = (path) => parseJson(text(path));
  const yaml: Loader = (path) => cosmiconfig.defaultLoaders['.yaml'](path, text(path));
  const script: Loader = async (path) => (await import(pathToFileURL(path).href)).default;
  // Not `cosmiconfig()`: it runs any `.config/config.js` in the working directory, which an agent may have written.
  const reader = new explorer.Explorer({
    moduleName: NAME,
    searchPlaces: [],
    mergeImportArrays: true,
    transform: (result: unknown) => result,
    loaders: { '.json': json, '.js': script, '.cjs': script, '.mjs': script, default: yaml },
  });
  try {
    return (await reader.load(file))?.config ?? undefined;
  } catch (error) {
    throw isRepoyokeError(error) ? error : syntaxError(file, error);
  }
}
