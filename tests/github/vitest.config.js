import { networkInterfaces } from 'node:os';
import { defineConfig } from 'vitest/config';
import shared from '../vitest.config.js';

if (Object.keys(networkInterfaces()).some((name) => name !== 'lo')) {
  throw new Error('These tests run only without a network: start them with `node tests/github/run.js`.');
}

const [{ test: main }] = shared.test.projects;

export default defineConfig({ test: { ...main, name: 'github', include: ['tests/github/*.gh.js'] } });
