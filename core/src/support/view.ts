/**
 * A frozen object that shows only the named members of `source`, always with their current values, and the members of
 * `own`. Whoever holds it can reach nothing else.
 */
export function viewOf<Source extends object, const Name extends keyof Source, Own extends object>(
  source: Source,
  names: Name[],
  own: Own,
): Readonly<Pick<Source, Name> & Own> {
  for (const name of names) {
    const get = (): unknown => (typeof source[name] === 'function' ? source[name].bind(source) : source[name]);
    Object.defineProperty(own, name, { get, enumerable: true });
  }
  return Object.freeze(own as Pick<Source, Name> & Own);
}
