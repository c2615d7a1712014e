import type { TaskReport } from '@repoyoke/core';

/** Each library before the repos that use it, and otherwise as given. A circle is cut where it was entered. */
export function librariesFirst(names: string[], links: TaskReport['links']): string[] {
  const entered = new Set<string>();
  const withLibraries = (name: string): string[] => {
    if (entered.has(name)) return [];
    entered.add(name);
    const libraries = links.filter(({ consumer }) => consumer === name).map(({ library }) => library);
    return [...libraries.flatMap(withLibraries), name];
  };
  return names.flatMap(withLibraries).filter((name) => names.includes(name));
}
