export { hasFlag, takeFlag, withSubcommand } from './args.ts';
export { ISOLATION_ARGS, probeBubblewrap } from './bubblewrap.ts';
export type { Bubblewrap } from './bubblewrap.ts';
export { openCaches, toolCaches } from './caches.ts';
export type * from './contract.ts';
export { failure, jsonLines, said, toolCall } from './events.ts';
export * from './places.ts';
export { ALLOW_VALIDATE, defineCliProvider } from './provider.ts';
