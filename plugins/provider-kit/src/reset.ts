const UNIT_MS: Record<string, number> = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 };
const UNIT = String.raw`(\d+(?:\.\d+)?) ?(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-z])`;
const LEAD = String.raw`\b(?:try again|retry|resets?)`;

/** `try again in 2 hours 5 minutes`, `will reset after 1h2m3s`. */
const AFTER = new RegExp(String.raw`${LEAD} (?:in|after) ((?:${UNIT}(?:,| and)? ?)+)`, 'i');

/** `try again at 6:01 PM`, `try again at Jan 15th, 2027 7:59 AM`. A CLI gives these in the machine's time zone. */
const AT = new RegExp(String.raw`${LEAD} at (?:([a-z]{3} \d\d?)[a-z]{0,2}, (\d{4}) )?(\d\d?:\d\d [AP]M)`, 'i');

/** When the limit that a failure's text speaks of ends, as ISO text. */
export function resetNamedIn(text: string, now = new Date()): string | undefined {
  const [, span] = AFTER.exec(text) ?? [];
  const [, day, year, time] = AT.exec(text) ?? [];
  if (span) {
    const parts = [...span.toLowerCase().matchAll(new RegExp(UNIT, 'g'))];
    return isoTime(parts.reduce((sum, [, count, unit]) => sum + Number(count) * UNIT_MS[unit![0]!]!, now.getTime()));
  }
  if (!time) return undefined;
  // The seconds are left off, so the limit may last to the end of that minute.
  return isoTime(Date.parse(`${day ? `${day} ${year}` : now.toDateString()} ${time}`) + UNIT_MS.m!);
}

/** Undefined for what is no time. */
export function isoTime(epochMs: number): string | undefined {
  return new Date(epochMs).toJSON() ?? undefined;
}
