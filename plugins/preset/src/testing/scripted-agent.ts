/**
 * A `--plugin` value that makes the `command` provider run a shell script in the project's worktree. The script finds
 * the other worktrees in `$SPECDOJO_REPO_<NAME>` and the prompt on stdin, and stops at the first command that fails.
 */
export function scriptedAgent(script: string): string {
  return `command=${JSON.stringify({ run: ['sh', '-ec', script] })}`;
}
