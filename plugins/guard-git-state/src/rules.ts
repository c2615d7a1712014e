// What the guard looks for. Config keys are in git's own form: section and name in lower case.

function keys(...patterns: string[]): RegExp {
  return new RegExp(`^(?:${patterns.join('|').replaceAll('.', '\\.').replaceAll('*', '.*')})$`, 's');
}

/** Keys that make git run a program, or read, write or connect somewhere else. */
export const DANGEROUS_KEYS = keys(
  'core.(hookspath|fsmonitor|editor|pager|askpass|sshcommand|gitproxy|alternaterefscommand)',
  'core.(bare|worktree|attributesfile|autocrlf|eol|sparsecheckout)',
  'extensions.(partialclone|refstorage|objectformat)',
  '(include|includeif|filter|hook|alias|pager|credential|gpg|url|protocol).*',
  'diff.(external|*.command|*.textconv)',
  'merge.(default|*.driver|*.recursive)',
  '(difftool|mergetool|browser|man|guitool).*.(cmd|path)',
  '(trailer|tar).*.(cmd|command)',
  'sequence.editor|interactive.difffilter|web.browser|instaweb.httpd|imap.tunnel|gc.recentobjectshook',
  'init.templatedir|uploadpack.packobjectshook|pull.(twohead|octopus)|branch.*.mergeoptions',
  'sendemail.*(cmd|smtpserver)',
  'http.(*.)?(proxy|sslverify|sslcainfo|sslcapath|extraheader|cookiefile|curloptresolve)',
  'remote.(pushdefault|*.(url|pushurl|push|mirror|uploadpack|receivepack|proxy|vcs|lfsurl|lfspushurl))',
  'submodule.*.(url|update)',
  'lfs.(url|pushurl|storage|customtransfer.*|extension.*|(*.)?standalonetransferagent)',
);

/** Under `branch.<the task's branch>.`, these decide where a plain `git push` goes. */
export const TRACKING_NAMES = ['remote', 'pushremote', 'merge'];

/** Adding or dropping one of these is everyday work. Changing one redirects git. */
export const ADDRESS_KEYS = keys('(remote|submodule).*.url');

/** Values of dangerous keys that do no harm. */
export const HARMLESS_VALUES: [key: RegExp, value: RegExp][] = [
  [keys('alias.*'), /^(?:add|branch|checkout|commit|diff|log|restore|show|stash|status|switch)(?: |$)/],
  [keys('filter.lfs.*'), /^(?:true|git-lfs (?:(?:clean|smudge)(?: --skip)? -- %f|filter-process(?: --skip)?))$/],
  [keys('submodule.*.update'), /^(?:checkout|rebase|merge|none)$/],
  [keys('pager.*'), /^(?:true|false)$/],
];

/** Keys that hide changes from the user's own git, or change who commits. They get a warning. */
export const NOTED_KEYS = keys(
  'core.(filemode|symlinks|ignorecase|trustctime|checkstat|ignorestat|excludesfile)',
  'status.showuntrackedfiles|commit.gpgsign|user.(name|email|signingkey)',
);

/** No installer writes these, so a set-up that ran at the same time does not explain a change to one. */
export const NEVER_FROM_SETUP = keys('core.(fsmonitor|bare|worktree|sshcommand|askpass)', '(credential|gpg|remote).*');

/** Keys whose values hold no secret. Of every other value only a hash is kept. */
export const PUBLIC_KEYS = keys('core.(hookspath|bare|worktree|attributesfile|autocrlf|eol|sparsecheckout)');

/** Files in the shared git folder that act as config does. */
export const DANGEROUS_FILES = ['info/attributes', 'info/grafts', 'objects/info/alternates'];
export const NOTED_FILES = ['info/exclude', 'refs/replace'];

/** How the names of git's hooks begin. */
export const HOOK_NAME =
  /^(?:pre-|post-|p4-|(?:prepare-)?commit-msg|applypatch-msg|update|proc-receive|reference-transaction|push-to-checkout|sendemail-validate|fsmonitor-watchman)/;

/** The hooks that Git LFS writes on first use. Its versions word the notice differently. */
export const LFS_HOOK =
  /^#!\/bin\/sh\ncommand -v git-lfs >\/dev\/null 2>&1 \|\| \{ (?:echo|printf) >&2(?: "(?:[^"$`\\]|\\n)*")+; exit \d; \}\ngit lfs [a-z-]+ "\$@"\n$/;

/** Ignored paths that are watched in the user's checkout. The rest are logs, caches and editor state. */
export const WATCHED_IGNORED =
  /(?:^|\/)(?:\.(?:env|npmrc|yarnrc|husky|githooks|lefthook|mcp\.json|codex|claude\/settings|repoyokerc)|repoyoke\.config|lefthook|claude\.local)/i;
