import { markup } from './markup.ts';

export const STYLE = markup`
:root {
  color-scheme: light dark;
  --page: #f5f6f8; --card: #fff; --inset: #f2f4f7; --rule: #d9dde4; --text: #1c222b; --faint: #5d6776;
  --good: #177a3c; --bad: #c4282f; --caution: #946200; --link: #1a5fd0;
  --added: #e3f8e9; --added-word: #a9ebbb; --removed: #fdeaea; --removed-word: #f9bcbc;
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0f1217; --card: #171b22; --inset: #1f242d; --rule: #303743; --text: #e1e6ed; --faint: #97a1b0;
    --good: #56c87a; --bad: #ff8078; --caution: #e0b048; --link: #79b0ff;
    --added: #15291e; --added-word: #225b36; --removed: #301b1e; --removed-word: #712d31;
  }
}
* { box-sizing: border-box; }
body {
  max-width: 88rem; margin: 0 auto; padding: 1.5rem; background: var(--page); color: var(--text);
  font: 15px/1.55 system-ui, sans-serif; overflow-wrap: anywhere;
}
.plain { --tone: var(--faint); }
.good { --tone: var(--good); }
.bad { --tone: var(--bad); }
.caution { --tone: var(--caution); }

header, section { padding: 1rem 1.25rem; background: var(--card); border: 1px solid var(--rule); border-radius: 10px; }
header { border-top: 4px solid var(--tone); }
main { display: flex; flex-wrap: wrap; gap: 1rem; }
section { flex: 1 1 32rem; min-width: 0; }
#files, #findings, #hand-off, #changes { flex-basis: 100%; }
#files ul { padding: 0; list-style: none; }
#files a { display: block; color: inherit; }
#files code { background: none; }
#changes { padding: 0.5rem 0 0; background: none; border: 0; }
nav { display: flex; flex-wrap: wrap; gap: 0.25rem 1.25rem; margin: 1rem 0.25rem; font-size: 14px; }
a { color: var(--link); text-decoration: none; }
a:hover { text-decoration: underline; }
footer { margin-top: 1.5rem; color: var(--faint); font-size: 13px; text-align: center; }

h1 { margin: 0 0 0.5rem; font-size: 1.6rem; }
.verdict {
  margin-left: 0.4rem; padding: 0.2rem 0.75rem; border-radius: 1rem; background: var(--tone); color: var(--card);
  font-size: 0.9rem; vertical-align: 0.25rem; white-space: nowrap;
}
h2 { margin: 0 0 0.5rem; color: var(--faint); font-size: 0.78rem; letter-spacing: 0.07em; text-transform: uppercase; }
h3 { margin: 1.5rem 0 0.6rem; font-size: 1.15rem; }
h2 + h3 { margin-top: 0; }
h3 small { margin-left: 0.5rem; color: var(--faint); font-size: 13px; font-weight: normal; }
p, ul { margin: 0.35rem 0; }
p.bad, p.caution { color: var(--tone); }
ul { padding-left: 1.1rem; }
li { margin: 0.25rem 0; }
li::marker { color: var(--tone); }
code, pre, table { font: 12.5px/1.6 var(--mono); }
code { padding: 0.1rem 0.3rem; border-radius: 4px; background: var(--inset); white-space: pre-wrap; unicode-bidi: isolate; }
pre { margin: 0.5rem 0; padding: 0.6rem 0.8rem; border-radius: 6px; background: var(--inset); white-space: pre-wrap; }
pre.prose { max-height: 30rem; overflow: auto; }
.patch span { display: block; margin: 0 -0.8rem; padding: 0 0.8rem; }
.meta { color: var(--faint); }

details { margin: 0.6rem 0; background: var(--card); border: 1px solid var(--rule); border-radius: 8px; overflow: clip; }
summary { position: sticky; top: 0; padding: 0.45rem 0.8rem; background: var(--card); cursor: pointer; }
summary::marker { color: var(--faint); }
summary code { background: none; font-weight: 600; }
details[open] summary { border-bottom: 1px solid var(--rule); }
details p { margin: 0; padding: 0.5rem 0.8rem; color: var(--faint); font-size: 13px; }
.tag { padding: 0.1rem 0.5rem; border-radius: 1rem; background: var(--inset); color: var(--faint); font-size: 12px; }
.tag.added, ins { color: var(--good); }
.tag.deleted, del { color: var(--bad); }
.tag.blocked { background: var(--bad); color: var(--card); font-weight: 600; }
.counts { float: right; font: 12.5px/1.9 var(--mono); }
ins, del { text-decoration: none; }

table { width: 100%; border-collapse: collapse; table-layout: fixed; tab-size: 4; }
col.number { width: 3.5rem; }
th, td { padding: 0 0.6rem; vertical-align: top; }
th { color: var(--faint); font-weight: normal; text-align: right; white-space: nowrap; user-select: none; }
td { padding-left: 1.3rem; white-space: pre-wrap; }
td.added::before, td.removed::before { float: left; margin-left: -1rem; color: var(--faint); content: "+"; }
td.removed::before { content: "−"; }
td + th, td + .absent { border-left: 1px solid var(--rule); }
.gap, .absent { background: var(--inset); color: var(--faint); }
.added { background: var(--added); --word: var(--added-word); }
.removed, .deleted.tag { background: var(--removed); --word: var(--removed-word); }
mark { border-radius: 2px; background: var(--word); color: inherit; }
`;
