import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { RoomRequest } from '@repoyoke/core';
import { parseJson, readIfPresent, writePrivateFile } from '@repoyoke/core/helpers';

// A room's repos are set up at the same time, so another repo's code may have written into what is being sealed. Until
// that code has landed, a seal holds only beside the same trees.

type Subject = 'install' | 'build';

interface Note<Value> {
  value: Value;
  /** The other repos' trees. Null once they have landed. */
  beside: string | null;
}

export function writeNote(
  room: RoomRequest,
  subject: Subject,
  value: unknown,
  beside: string | null = otherTrees(room),
): void {
  writePrivateFile(fileOf(room, subject), JSON.stringify({ value, beside } satisfies Note<unknown>));
}

/** A file that a power cut left empty counts as none. */
export function readNote<Value>(room: RoomRequest, subject: Subject): Value | undefined {
  const note = parseJson(readIfPresent(fileOf(room, subject)) ?? '') as Note<Value> | undefined;
  // This comes first, since `previousLanded` also holds after hooks on these very trees.
  if (!note || note.beside === null || note.beside === otherTrees(room)) return note?.value;
  if (!room.previousLanded) return undefined;
  writeNote(room, subject, note.value, null);
  return note.value;
}

export function dropNote(room: RoomRequest, subject: Subject): void {
  rmSync(fileOf(room, subject), { force: true });
}

function otherTrees({ tree, trees }: RoomRequest): string {
  return trees.filter((other) => other !== tree).join();
}

function fileOf({ stateFolder }: RoomRequest, subject: Subject): string {
  return join(stateFolder, `${subject}.json`);
}
