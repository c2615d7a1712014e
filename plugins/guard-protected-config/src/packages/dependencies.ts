import { leavesOf } from './leaves.ts';
import type { Syntax } from './leaves.ts';

// What is left of a manifest once its dependencies from a registry are taken out. If that has not changed, nothing else has.

type Reader = (text: string) => Promise<unknown> | unknown;

/** A range, a tag, an alias, or a workspace's own package. Anything with a path, a host or an archive is not. */
const NPM_RANGE =
  /^(?:(?:npm|jsr):(?:@[\w.-]+\/)?[\w.-]*@?|workspace:|catalog:)?(?!\.|.*\.(?:tgz|tar|gz)$)[\w\s.^~*<>=|+$-]*$/i;
/** PEP 508 without `@ url`. */
const REQUIREMENT =
  /^(?![^;]*\.(?:whl|zip|gz|tgz|bz2|xz|tar)\b)[a-z\d][\w.-]*\s*(?:\[[\w\s,.-]*\])?[\w\s.*<>=!~,+()]*(?:;[\w\s.*<>=!~'"()-]*)?$/i;
const PYTHON_RANGE = /^(?!\.|.*\.(?:whl|zip|gz)$)[\w\s.^~*<>=!|,+;'"()-]*$/;
const ANYTHING = /(?:)/;

const QUOTED = String.raw`(?:"[\w.:~<>=!/ +-]*"|'[\w.:~<>=!/ +-]*')`;
const GEM_OPTION = String.raw`(?:require|groups?|platforms?): (?:false|:\w+|${QUOTED}|%i\[[\w ]*\]|\[[\w:, ]*\])`;
const GEM = String.raw`(?:gem|\w+\.add_\w*dependency)[ (]${QUOTED}(?:, *(?:${QUOTED}|${GEM_OPTION}))*\)?`;
const GRADLE_SCOPE = String.raw`\w*(?:[iI]mplementation|[aA]pi|[cC]ompileOnly|[rR]untimeOnly)`;
const GRADLE = String.raw`${GRADLE_SCOPE}[ (](?:platform\()?(?:${QUOTED}|libs(?:\.\w+)+)\){0,2}`;
const MAVEN_PART = String.raw`(?:groupId|artifactId|version|scope|type|classifier|optional)`;
const MAVEN = new RegExp(
  String.raw`<dependency>(?:\s*(?:<${MAVEN_PART}>[\w.$\{}[\](),-]*</${MAVEN_PART}>|</?exclusions?>))*\s*</dependency>|</?dependencies>`,
  'g',
);

const READERS: [name: RegExp, read: Reader][] = [
  [
    /^package\.json$/,
    withoutLeaves('json', [
      [/^((dev|optional|peer)?[dD]ependencies|(pnpm>)?overrides|resolutions|(workspaces>)?catalogs?)(>|$)/, NPM_RANGE],
      [/^peerDependenciesMeta(>|$)/, ANYTHING],
    ]),
  ],
  [/^pnpm-workspace\.yaml$/, withoutLeaves('yaml', [[/^(catalogs?|overrides)(>|$)/, NPM_RANGE]])],
  [
    /^pyproject\.toml$/,
    withoutLeaves('toml', [
      [
        /^(project>(optional-)?dependencies|dependency-groups|tool>(uv|pdm)>(dev|constraint)-dependencies)(>|$)/,
        REQUIREMENT,
      ],
      [
        /^tool>poetry>(group>[^>]+>)?(dev-)?dependencies(>[^>]+(>(version|extras|optional|python|markers))?)?$/,
        PYTHON_RANGE,
      ],
      [/^project>(optional-)?dependencies$|^dependency-groups(>|$)/, /^$/],
    ]),
  ],
  [/^pipfile$/, withoutLeaves('toml', [[/^(dev-)?packages(>[^>]+(>(version|extras|markers))?)?$/, PYTHON_RANGE]])],
  [
    /^cargo\.toml$/,
    withoutLeaves('toml', [
      [
        /^(workspace>|target>[^>]+>)?(dev-|build-)?dependencies(>[^>]+(>(version|features|default.features|optional|package|workspace))?)?$/,
        ANYTHING,
      ],
    ]),
  ],
  [/\.versions\.toml$/, withoutLeaves('toml', [[/^(versions|libraries|bundles)(>|$)/, ANYTHING]])],
  [/^go\.mod$/, withoutLines(String.raw`(?:require\s+)?[\w./~-]+\s+v[\w.+-]+|require \(|\)|go [\d.]+`, '//')],
  [/^gemfile$|^gems\.rb$|\.gemspec$/, withoutLines(GEM, '#')],
  [/\.gradle(\.kts)?$/, withoutLines(GRADLE, '//')],
  [
    /^pom\.xml$/,
    (text) =>
      text
        .replace(MAVEN, '')
        .replace(/(?<=<[\w.-]+\.version>)[\w.-]+/g, '')
        .match(/\S+/g),
  ],
  [/\.in$/, withoutRequirements],
];

/** False too for a kind of manifest that cannot be read here. */
export async function onlyDependenciesDiffer(name: string, before: string, after: string): Promise<boolean> {
  const read = READERS.find(([pattern]) => pattern.test(name.toLowerCase()))?.[1];
  try {
    return read !== undefined && JSON.stringify(await read(before)) === JSON.stringify(await read(after));
  } catch {
    return false;
  }
}

/** Pip's lines that are more than a requirement: options, paths and URLs. */
export function withoutRequirements(text: string): string[] {
  const lines = text
    .replaceAll(/(^|\s)#.*/g, '')
    .replaceAll(/\\\r?\n/g, ' ')
    .split(/[\r\n]+/);
  return lines
    .map((line) => line.replaceAll(/\s--hash[= ]\w+:\w+/g, '').trim())
    .filter((line) => line !== '' && !REQUIREMENT.test(line));
}

/** Each rule is the keys of a dependency, joined by `>`, and the values that mean a registry. */
function withoutLeaves(syntax: Syntax, rules: [keys: RegExp, value: RegExp][]): Reader {
  return async (text) =>
    (await leavesOf(text, syntax)).filter(
      ({ keys, value }) => !rules.some(([place, range]) => place.test(keys.join('>')) && range.test(value)),
    );
}

/** For a manifest that is a program. Only a line with nothing but literals counts as a dependency. */
function withoutLines(dependency: string, comment: string): Reader {
  // Ruby and Groovy run what is interpolated, even on a line that looks like a comment.
  const pattern = new RegExp(String.raw`^\s*(?:${dependency})?\s*(?:${comment}[\w\s.,:/'()-]*)?$`);
  return (text) => text.split(/[\r\n]+/).filter((line) => !pattern.test(line));
}
