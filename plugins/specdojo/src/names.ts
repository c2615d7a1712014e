export const CONFIG_FILE = '.specdojo/specdojo.config.json';
export const LOCAL_CONFIG_FILE = '.specdojo/specdojo.local.config.json';
export const EXEC_DEFAULTS_FILE = '.specdojo/exec-defaults.yaml';

export interface Options {
  project?: string;
}
