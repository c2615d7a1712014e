declare module 'cosmiconfig/dist/Explorer.js' {
  import type { PublicExplorer } from 'cosmiconfig';

  export const Explorer: new (options: object) => PublicExplorer;
}
