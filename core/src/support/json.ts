import { parse, printParseErrorCode, visit } from 'jsonc-parser';

/** Has the fields of the YAML parser's error. It never quotes the text, which may hold a secret. */
class JsonSyntaxError extends Error {
  readonly reason: string;
  /** Both count from 0. */
  readonly mark: { line: number; column: number };

  constructor(reason: string, line: number, column: number) {
    super(`${reason} at line ${line + 1}, column ${column + 1}`);
    this.reason = reason;
    this.mark = { line, column };
  }
}

const AS_TYPED = { allowTrailingComma: true, allowEmptyContent: true };

/** JSON as people type it, with comments and trailing commas. Undefined when there is no value. */
export function parseJson(text: string): unknown {
  const onError = (code: number, _offset: number, _length: number, line: number, column: number): never => {
    const words = printParseErrorCode(code).replaceAll(/\B[A-Z]/g, ' $&');
    throw new JsonSyntaxError(words.toLowerCase(), line, column);
  };
  // The parser would make it the object's prototype, out of the schema's sight.
  const onObjectProperty = (key: string, _offset: number, _length: number, line: number, column: number): void => {
    if (key === '__proto__') throw new JsonSyntaxError('__proto__ cannot be a key', line, column);
  };
  visit(text, { onError, onObjectProperty }, AS_TYPED);
  return parse(text, [], AS_TYPED);
}
