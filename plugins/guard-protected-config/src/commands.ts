import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { CommandSpec, Environment } from '@repoyoke/core';

/** The files that commands run, as far as reading them tells. Paths are absolute. */
export interface Started {
  /** A task runner's files, which need not exist: a new `GNUmakefile` would win over the `Makefile`. */
  recipes: Set<string>;
  scripts: Set<string>;
}

const MAKEFILES = ['GNUmakefile', 'Makefile', 'makefile'];
const RECIPES = new Map([
  ['just', ['justfile', 'Justfile', '.justfile']],
  ['task', ['Taskfile.yml', 'Taskfile.yaml']],
  ['rake', ['Rakefile']],
  ['tox', ['tox.ini', 'tox.toml']],
  ['nox', ['noxfile.py']],
]);
const MAKE = /^(g?make|\$[({]MAKE[)}])$/;
const SHELL = /^((ba|da|z)?sh|source|\.)$/;
const INTERPRETER = /^(node|tsx|bun|deno|python[\d.]*|ruby|perl|php)$/;
const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun)$/;
/** Words that come before the program. */
const LEAD_IN = /^(\w+=.*|-.*|\d+\w?|[!{]|if|then|else|do|env|exec|time|timeout|nice|npx|uvx?|poetry|bundle|run)$/s;
const WORD_OR_OPERATOR = /(?:"[^"]*"|'[^']*'|\$\(\w+\)|[^\s"';&|()])+|[;&|()\n]/g;
const LARGEST_FOLLOWED = 256 * 1024;

/** Follows `cd`, shell scripts, a `package.json`'s scripts, and a Makefile's includes and commands. */
export function startedBy(specs: readonly CommandSpec[], top: string, env: Environment): Started {
  const started: Started = { recipes: new Set(), scripts: new Set() };
  const followed = new Set<string>();
  const isNew = (key: string): boolean => followed.size < 1000 && followed.size < followed.add(key).size;

  function readLine(line: string, folder: string): void {
    const filled = line.replaceAll('\\\n', ' ').replace(/\$\{?(\w+)\}?/g, (whole, name) => env[name] ?? whole);
    let words: string[] = [];
    for (const token of [...(filled.match(WORD_OR_OPERATOR) ?? []), ';']) {
      if (!/^[;&|()\n]$/.test(token)) words.push(token.replaceAll(/["']/g, ''));
      else [folder, words] = [readCommand(words, folder), []];
    }
  }

  /** Returns the folder that the next command starts in. */
  function readCommand(words: string[], folder: string): string {
    const [program = '', ...args] = words.slice(
      Math.max(
        0,
        words.findIndex((word) => !LEAD_IN.test(word)),
      ),
    );
    const name = basename(program);
    const first = args.find((word) => !word.startsWith('-') && word !== 'run') ?? '';
    if (program === 'cd') return first.includes('$') ? folder : resolve(folder, first);
    if (MAKE.test(name)) {
      const within = resolve(folder, valueOf(args, '-C', '--directory') ?? '.');
      const named = valueOf(args, '-f', '--file');
      for (const file of named ? [named] : MAKEFILES) readMakefile(resolve(within, file), within);
    } else if (RECIPES.has(name)) for (const file of RECIPES.get(name)!) started.recipes.add(join(folder, file));
    else if (SHELL.test(name) && args.some((word) => /^-\w*c$/.test(word))) readLine(first, folder);
    else if (SHELL.test(name) || INTERPRETER.test(name)) readScript(resolve(folder, first), folder);
    else if (program.includes('/')) readScript(resolve(folder, program), folder);
    if (PACKAGE_MANAGER.test(name)) readPackageScript(args, folder);
    return folder;
  }

  function readMakefile(file: string, folder: string): void {
    started.recipes.add(file);
    const text = isNew(file) ? textOf(file).replaceAll('\\\n', ' ') : '';
    for (const [, names] of text.matchAll(/^[-s]?include +(.+)/gm))
      for (const name of names!.trim().split(/\s+/)) readMakefile(resolve(folder, name), folder);
    for (const [, line] of text.matchAll(/^\t[@+-]*(.+)/gm)) readLine(line!, folder);
  }

  function readScript(file: string, folder: string): void {
    if (!isFile(file) || !isNew(file)) return;
    started.scripts.add(file);
    const text = textOf(file);
    if (file.endsWith('.sh') || /^#!.*\b(ba|da|z)?sh\b/.test(text)) readLine(text.replaceAll(/^\s*#.*/gm, ''), folder);
  }

  function readPackageScript(args: string[], folder: string): void {
    const file = resolve(folder, valueOf(args, '-C', '--prefix') ?? '.', 'package.json');
    const scripts = scriptsOf(file);
    for (const name of args.flatMap((word) => [`pre${word}`, word, `post${word}`]))
      if (typeof scripts[name] === 'string' && isNew(`${file} ${name}`)) readLine(scripts[name], dirname(file));
  }

  for (const spec of specs) {
    if (typeof spec === 'string') readLine(spec, top);
    else readCommand(spec, top);
  }
  return started;
}

function valueOf(args: string[], short: string, long: string): string | undefined {
  const at = args.findIndex((word) => word.startsWith(short) || word.startsWith(long));
  return at < 0 ? undefined : args[at]!.replace(/^(--\w+=?|-\w)/, '') || args[at + 1];
}

function scriptsOf(manifest: string): Record<string, unknown> {
  try {
    return { ...JSON.parse(textOf(manifest)).scripts };
  } catch {
    return {};
  }
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

function textOf(file: string): string {
  try {
    return isFile(file) && statSync(file).size <= LARGEST_FOLLOWED ? readFileSync(file, 'utf8') : '';
  } catch {
    // What the user cannot read, no validation runs.
    return '';
  }
}
