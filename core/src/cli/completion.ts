import { RepoyokeError } from '../errors.ts';
import type { Runtime } from '../runtime.ts';
import { didYouMean } from '../support/text.ts';
import { GLOBAL_FLAGS } from './program.ts';
import type { Session } from './session.ts';

// Each script hands the words before the cursor, and the one under it, to `repoyoke __complete`.
const SCRIPTS: Record<string, string> = {
  bash: `_repoyoke() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do COMPREPLY+=("$word"); done < <(repoyoke __complete "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _repoyoke repoyoke
`,
  zsh: `#compdef repoyoke
_repoyoke() {
  local -a found
  found=(\${(f)"$(repoyoke __complete "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _repoyoke ]]; then _repoyoke; else compdef _repoyoke repoyoke; fi
`,
  fish: `function __repoyoke_complete
  set -l current (commandline -ct)
  set -l found (repoyoke __complete (commandline -opc)[2..-1] "$current" 2>/dev/null)
  if set -q found[1]; printf '%s\\n' $found; else; __fish_complete_path "$current"; end
end
complete -c repoyoke -f -a '(__repoyoke_complete)'
`,
};

export function completionScript(shell: string): string {
  if (Object.hasOwn(SCRIPTS, shell)) return SCRIPTS[shell]!;
  throw new RepoyokeError('usage', `There is no completion for "${shell}".${didYouMean(shell, Object.keys(SCRIPTS))}`, {
    hints: ['The shells are bash, zsh and fish.'],
  });
}

/** The candidates for the last of `words`. */
export function complete(session: Session, words: string[]): string[] {
  const current = words.at(-1) ?? '';
  return candidates(session, words.slice(0, -1), current).filter((candidate) => candidate.startsWith(current));
}

function candidates(session: Session, [name, ...before]: string[], current: string): string[] {
  const command = session.commands().find((candidate) => candidate.name === name);
  if (!command) return name === undefined ? session.commands().map((candidate) => candidate.name) : [];
  const flags = [...(command.options ?? []), ...GLOBAL_FLAGS].map((option) => option.flags.split(/,? /));
  if (current.startsWith('-')) return flags.flat().filter((part) => part.startsWith('--'));

  const takesValue = (word = ''): boolean =>
    flags.some((parts) => parts.includes(word) && parts.at(-1)!.startsWith('<'));
  const given = before.filter((word, position) => !word.startsWith('-') && !takesValue(before[position - 1]));
  const declared = command.arguments ?? [];
  const place = declared[given.length] ?? (declared.at(-1)?.includes('...') ? declared.at(-1) : undefined);
  const wanted = takesValue(before.at(-1)) ? before.at(-1) : place;
  const kind = wanted?.replaceAll(/\W/g, '');
  return kind === 'shell' ? Object.keys(SCRIPTS) : valuesOf(session.runtime(), kind, given[0]);
}

function valuesOf({ store, config, providers }: Runtime, kind: string | undefined, task = ''): string[] {
  if (kind === 'task') return store.ids();
  if (kind === 'provider') return providers.map(({ plugin }) => plugin.name);
  if (kind === 'finding')
    return (
      store
        .peek(task)
        ?.findings.map(({ id }) => id)
        .filter((id) => /^[\w:./@+-]+$/.test(id)) ?? []
    );
  return kind === 'repo' || kind === 'repos' ? config.repos.map(({ name }) => name) : [];
}
