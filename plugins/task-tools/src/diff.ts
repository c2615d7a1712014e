import type { CommandInput, CommandOutput } from '@repoyoke/core';
import { out, printable, renderStat } from '@repoyoke/core/helpers';

export async function showDiff({ project, args, options, json }: CommandInput): Promise<CommandOutput> {
  const id = project.taskId(args[0] as string | undefined);
  const report = options.stat || json ? await project.status(id, { changes: true }) : undefined;
  if (options.stat) return { data: report!, text: renderStat(report!.changes) };
  const patch = await project.diff(id, { binary: !json && !process.stdout.isTTY });
  // A pipe gets the exact bytes, for `git apply`. A terminal gets nothing that could steer it.
  return {
    data: { ...report, patch: json ? patch.toString() : '' },
    text: process.stdout.isTTY ? paintPatch(patch.toString()) : patch,
  };
}

function paintPatch(patch: string): string {
  return printable(patch).replaceAll(/^.+$/gm, (line) => {
    if (/^(diff --git|\+\+\+ |--- )/.test(line)) return out.bold(line);
    if (line.startsWith('@@')) return out.cyan(line);
    return line.startsWith('+') ? out.green(line) : line.startsWith('-') ? out.red(line) : line;
  });
}
