import { join } from 'node:path';
import { satisfies } from '@renovatebot/pep440';
import { readInside } from '@repoyoke/ecosystems';
import { parse } from 'smol-toml';
import { foldersMatching } from '../files.ts';
import type { Ecosystem, Packages } from './ecosystem.ts';

interface Pyproject {
  project?: { name?: string; version?: string; dependencies?: unknown[]; 'optional-dependencies'?: object };
  'dependency-groups'?: object;
  tool?: {
    uv?: {
      sources?: Record<string, { path?: string }>;
      workspace?: { members?: string[] };
      'dev-dependencies'?: unknown[];
    };
  };
}

const REQUIREMENT = /^\s*([\w.-]+)\s*(?:\[[^\]]*\])?\s*\(?([^;)@]*)\)?\s*(?:;|$)/;

const normalized = (name: string): string => name.toLowerCase().replaceAll(/[-_.]+/g, '-');

/** The install names a file that is broken. */
function parseProject(text = ''): Pyproject {
  try {
    return parse(text) as Pyproject;
  } catch {
    return {};
  }
}

export const python: Ecosystem = {
  async read(checkout) {
    const readProject = (folder: string): Pyproject =>
      parseProject(readInside(checkout.path, join(folder, 'pyproject.toml')));
    const members = await foldersMatching(checkout, 'pyproject.toml', readProject('.').tool?.uv?.workspace?.members);
    const projects = ['.', ...members].map((folder) => ({ folder, ...readProject(folder) }));
    const found: Packages = { offers: [], needs: [], paths: [] };
    for (const { folder, project, tool } of projects) {
      if (project?.name)
        found.offers.push({ package: normalized(String(project.name)), version: project.version, folder });
      for (const [name, { path }] of Object.entries(tool?.uv?.sources ?? {}))
        if (typeof path === 'string')
          found.paths.push({ manifest: join(folder, 'pyproject.toml'), package: normalized(name), path });
    }
    if (readInside(checkout.path, 'uv.lock') === undefined) return found;

    const local = new Set([...found.offers, ...found.paths].map((entry) => entry.package));
    for (const { folder, project, tool, 'dependency-groups': groups } of projects) {
      const lists = [
        project?.dependencies,
        tool?.uv?.['dev-dependencies'],
        ...Object.values({ ...project?.['optional-dependencies'] }),
        ...Object.values({ ...groups }),
      ];
      for (const requirement of lists.flat()) {
        const [, written, range = ''] = (typeof requirement === 'string' && REQUIREMENT.exec(requirement)) || [];
        const name = written && normalized(written);
        if (name && !local.has(name))
          found.needs.push({ ecosystem: 'python', package: name, name, range: range.trim(), folder });
      }
    }
    return found;
  },

  accepts: (range, version) => !range || !version || satisfies(String(version), range, { prereleases: true }),

  isLocked(root, need) {
    const entries = (readInside(root, 'uv.lock') ?? '').matchAll(/^name = "(.+)"\r?\nversion = "(.+)"/gm);
    return [...entries].some(([, name, version]) => name === need.package && python.accepts(need.range, version));
  },

  manifest: 'pyproject.toml',
  versionIn: (text) => parseProject(text).project?.version,
};
