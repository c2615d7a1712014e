import { execFileSync } from 'node:child_process';
import { cpus, totalmem, type } from 'node:os';
import { parseArgs } from 'node:util';
import { compare, SIZES } from './compare.js';
import { scale, SHAPES } from './scale.js';
import { startUp } from './start-up.js';
import { validating } from './validating.js';

const PARTS = [...Object.keys(SIZES), 'validating', 'start-up', ...Object.keys(SHAPES)];
const USAGE = `Usage: npm run bench -- [--rounds N] [part...]\nParts: ${PARTS.join(', ')}`;

function readArguments() {
  try {
    const options = { rounds: { type: 'string', default: '3' } };
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const unknown = positionals.find((part) => !PARTS.includes(part));
    if (unknown) throw new Error(`There is no part "${unknown}".`);
    if (!/^[1-9]\d*$/.test(values.rounds)) throw new Error('--rounds takes a number from 1 up.');
    return { parts: positionals.length > 0 ? positionals : PARTS, rounds: Number(values.rounds) };
  } catch (error) {
    console.error(`${error.message}\n${USAGE}`);
    process.exit(2);
  }
}

const { parts, rounds } = readArguments();
const chosen = (all) => parts.filter((part) => part in all).map((part) => all[part]);
const git = execFileSync('git', ['--version'], { encoding: 'utf8' }).trim();
const machine = `${type()}, ${cpus().length} cores (${cpus()[0].model}), ${Math.round(totalmem() / 2 ** 30)} GB`;

console.log(`${machine}; Node ${process.version}; ${git}. Rounds: ${rounds}.`);
if (chosen(SIZES).length > 0) console.log(`\n${await compare(chosen(SIZES), rounds)}`);
if (parts.includes('validating')) console.log(`\n${await validating(rounds)}`);
if (parts.includes('start-up')) console.log(`\n${await startUp(rounds)}`);
if (chosen(SHAPES).length > 0) console.log(`\n${await scale(chosen(SHAPES))}`);
