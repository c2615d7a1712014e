/** Whether any of the flags is there, alone or as `--flag=value`. */
export function hasFlag(args: readonly string[], ...flags: string[]): boolean {
  return args.some((arg) => flags.includes(arg.split('=', 1)[0]!));
}

/** Separates every use of a flag that takes a value, in either spelling, from the other arguments. */
export function takeFlag(args: readonly string[], ...flags: string[]): { values: string[]; rest: string[] } {
  const values: string[] = [];
  const rest: string[] = [];
  for (let at = 0; at < args.length; at++) {
    const arg = args[at]!;
    if (flags.includes(arg)) values.push(args[++at] ?? '');
    else if (hasFlag([arg], ...flags)) values.push(arg.slice(arg.indexOf('=') + 1));
    else rest.push(arg);
  }
  return { values, rest };
}

/**
 * The user's arguments followed by the subcommand, unless they name it themselves to put flags after it. An interactive
 * run has no subcommand.
 */
export function withSubcommand(args: readonly string[], subcommand: string, interactive: boolean): string[] {
  if (interactive) return args.filter((arg) => arg !== subcommand);
  return args.includes(subcommand) ? [...args] : [...args, subcommand];
}
