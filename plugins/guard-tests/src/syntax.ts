// What tests look like in the common languages. It reads text and runs nothing, so it goes by convention.

export interface Test {
  /** Empty for what stands before a file's first test. */
  name: string;
  /** A `describe` or a class. It can be skipped, but is no test itself. */
  isGroup: boolean;
  text: string;
}

const SOURCE = /\.([cm]?[jt]sx?|py|go|rs|rb|java|kt|scala|groovy|cs|php|swift|exs|dart|sh|bats)$/;
const TEST_NAME = /(^|[/._-])(tests?|spec|cy)\.\w+$|(^|\/)test[_-][^/]*$|[a-z](Tests?|Spec|IT)\.\w+$/;
const TEST_FOLDER = /(^|\/)(tests?|specs?|__tests__|e2e)\//;
/** Some runners take every file directly in their folder. */
const IN_TEST_FOLDER = /(^|\/)(tests?|__tests__)\/[^/]+$/;
const SETTINGS =
  /(^|\/)((vitest|jest|playwright|cypress|ava)\.config\.\w+|\.mocharc\.\w+|pytest\.ini|conftest\.py|\.rspec|phpunit\.xml[.\w]*)$/;
const HELPER = /(helper|util|support|fixture|setup|common|mock|config|conftest|__init__)[^/]*$/i;

const COMMENT = /^[ \t]*(?:\/\*[^]*?\*\/|\/\/(?!go:build).*|#(?!\[).*)/gm;
const ATTRIBUTE = /^\s*(?:@[\w.]+\s*(?:[(@]|$|(?:public|fun|void)\b)|#\[|\[(?:Fact|Theory|Test|Ignore))/;
const TEST_ATTRIBUTE = /@\w*Test\b|#\[(?:\w+::)?(?:rs)?test\b|\[(?:Fact|Theory|Test)/;
const FUNCTION = /\b(?:def|fn|fun|func|function|void|Task)\s+(?:\([^)]*\)\s*)?(`[^`]+`|\w+)/;
const TITLED =
  /(?:(?:^|[\s;(])@?(?<word>[xf]?(?:it|test|describe|context)|specify|suite|t\.Run)(?:\.\w+(?:\([^'"\n]*\))?)*[( ]|^\s*\]\)+\()\s*(?<quote>['"`])(?<title>(?:\\.|(?!\k<quote>).)+)\k<quote>/;
const CLASS = /^\s*(?:(?:public|final|internal)\s+)*(?:class|mod)\s+(\w+)/;
const SKIP = new RegExp(
  [
    /(?:\b(?:it|test|describe|context|suite|t|this|ctx)|\btest['"]\))(?:\.\w+)*\.(?:skip|todo|fixme|fails|failing|runIf)/,
    /\bx(?:it|test|describe|context)[( ]|[{,]\s*(?:skip|todo):\s*(?:true|['"`])|^\s*(?:skip|pending)(?:$| ['"]|\()/,
    /\bpytest\.(?:mark\.)?(?:skip|xfail)|@(?:unittest\.)?(?:skip|expectedFailure)|\b[sS]kipTest\b|markTestSkipped/,
    /\b[tb]\.Skip|\/\/go:build ignore|#\[(?:cfg_attr\(.*)?ignore|@(?:Disabled|Ignore)|\[Ignore|\(Skip = /,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gm',
);
const FOCUS = /\b(?:it|test|describe|context|suite)\.only\b|^\s*f(?:it|describe)[( ]['"`]/m;

/** By its name alone, it is a file of tests. */
export function isTestFile(path: string): boolean {
  return SOURCE.test(path) && !HELPER.test(path) && (TEST_NAME.test(path) || IN_TEST_FOLDER.test(path));
}

export function isTestSettings(path: string): boolean {
  return SETTINGS.test(path);
}

/** Rust keeps tests beside the code. */
export function mayHoldTests(path: string): boolean {
  return SOURCE.test(path) && (TEST_NAME.test(path) || TEST_FOLDER.test(path) || path.endsWith('.rs'));
}

export function countSkips(text: string): number {
  return text.match(SKIP)?.length ?? 0;
}

/** One test is marked as the only one to run, which skips the others. */
export function isFocused(tests: Test[]): boolean {
  return tests.some(({ text }) => FOCUS.test(text));
}

/** Cuts a file at the start of each test. What is commented out is gone. */
export function testsIn(content: string): Test[] {
  const tests: Test[] = [{ name: '', isGroup: true, text: '' }];
  const code = content.replace(COMMENT, '').replace(/\(\s*\n\s*(?=['"`])/g, '(');
  // Attributes stand above what they belong to.
  let attributes = '';
  for (const line of code.split('\n').map((whole) => whole.slice(0, 500))) {
    const declared = declaredBy(line, attributes);
    if (declared) tests.push({ ...declared, text: '' });
    const waits = !declared && !FUNCTION.test(line) && (attributes !== '' || ATTRIBUTE.test(line));
    if (!waits) tests.at(-1)!.text += `${attributes}${line}\n`;
    attributes = waits ? `${attributes}${line}\n`.slice(-2000) : '';
  }
  return tests;
}

function declaredBy(line: string, attributes: string): Omit<Test, 'text'> | undefined {
  const { word = '', title } = TITLED.exec(line)?.groups ?? {};
  if (title) return { name: title, isGroup: /describe|context|suite/.test(word) || /\.(describe|step)/.test(line) };
  const name = FUNCTION.exec(line)?.[1];
  if (name && (/^test|^Test(?!Main$)/.test(name) || TEST_ATTRIBUTE.test(attributes + line)))
    return { name, isGroup: false };
  const group = CLASS.exec(line)?.[1];
  return group && /test|spec/i.test(group) ? { name: group, isGroup: true } : undefined;
}
