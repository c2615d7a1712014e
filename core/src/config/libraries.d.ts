declare module 'cosmiconfig/dist/Explorer.js' {
  import type { PublicExplorer } from 'cosmiconfig';

  export const Explorer: new (options: object) => PublicExplorer;
}

declare module 'js-yaml' {
  export function loadAll(text: string): unknown[];
  interface Schema {
    extend(more: { implicit: object[] }): Schema;
  }
  const yaml: {
    FAILSAFE_SCHEMA: Schema;
    types: Record<'null' | 'merge', object>;
    load(text: string, options?: { schema: Schema }): unknown;
  };
  export default yaml;
}
