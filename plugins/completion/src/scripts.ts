import { RepoyokeError } from '@repoyoke/core';
import { didYouMean } from '@repoyoke/core/helpers';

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

export const SHELLS: string[] = Object.keys(SCRIPTS);

export function completionScript(shell: string): string {
  if (Object.hasOwn(SCRIPTS, shell)) return SCRIPTS[shell]!;
  throw new RepoyokeError('usage', `There is no completion for "${shell}".${didYouMean(shell, SHELLS)}`, {
    hints: ['The shells are bash, zsh and fish.'],
  });
}
