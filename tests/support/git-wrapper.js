import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';

/** An environment whose `git` first runs a shell snippet, in which `git` is the real one. */
export function gitWrapper(w, snippet) {
  writeFiles(w.root, { 'wrapper/git': `#!/bin/sh\nPATH=\${PATH#*:}\n${snippet}\nexec git "$@"\n` });
  return { PATH: `${join(w.root, 'wrapper')}:${w.env.PATH}` };
}
