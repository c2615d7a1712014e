import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { packagesWithScripts } from '../../plugins/setup/src/node/dependency-scripts.ts';
import { fixture } from '../support/fixture.js';

test("a package that calls itself a path or a flag goes by its folder's name", () => {
  const { root } = fixture({ products: [] });
  const names = { alias: '@scope/real', b: '/home/me/.ssh/key', c: '--dir=/' };
  for (const [folder, name] of Object.entries(names))
    writeFiles(root, { [`node_modules/${folder}/package.json`]: JSON.stringify({ name, scripts: { install: 'x' } }) });

  expect(
    packagesWithScripts(root, ['.'])
      .map(({ name }) => name)
      .sort(),
  ).toEqual(['@scope/real', 'b', 'c']);
});
