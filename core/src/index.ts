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

export { displayPath } from './git/paths.ts';
export type { OperationName } from './project/operations.ts';
