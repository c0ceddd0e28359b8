import type { Cause, ObjectRef, Report } from '../../health/report.ts';
import { escapeMarkup, refText, VERDICT_WORDS } from './words.ts';

const STYLE = `
:root { color-scheme: light dark; --line: #8886; --tint: #8881; }
.healthy { --accent: #1e7b34; } .progressing { --accent: #8a6100; } .needs-action { --accent: #c9190b; }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.5rem; } h2 { font-size: 1.15rem; margin-top: 2rem; } h3 { font-size: 1rem; margin: 0; }
.verdict { display: inline-block; margin: 0; padding: .1rem .7rem; border-radius: 1rem; background: var(--accent); color: #fff; font-weight: 600; }
article { margin: 1rem 0; padding: 1rem; border: 1px solid var(--line); border-left: 4px solid var(--accent); border-radius: 4px; }
.notes { --accent: var(--line); }
dl { display: grid; grid-template-columns: 6rem 1fr; gap: .4rem 1rem; margin-bottom: 0; } dt { font-weight: 600; } dd { margin: 0; }
code, pre { font: .85rem/1.5 ui-monospace, monospace; } pre { margin: .2rem 0 .6rem; padding: .4rem .6rem; background: var(--tint); white-space: pre-wrap; }
summary { cursor: pointer; }
@media (max-width: 36rem) { dl { grid-template-columns: 1fr; } }`;

function row(term: string, html: string): string {
  return html ? `<dt>${term}</dt><dd>${html}</dd>` : '';
}

function refList(refs: readonly ObjectRef[]): string {
  return refs.map((ref) => `<code>${escapeMarkup(refText(ref))}</code>`).join(', ');
}

function article({ code, message, remedy, objects, symptoms, evidence }: Cause): string {
  const seen = evidence.map(
    ({ source, text }) => `<code>${escapeMarkup(source)}</code><pre>${escapeMarkup(text)}</pre>`,
  );
  const rows = [
    row('Next', escapeMarkup(remedy)),
    row('Objects', refList(objects)),
    row('Explains', refList(symptoms)),
    row(
      'Evidence',
      seen.length > 2
        ? `${seen.slice(0, 2).join('')}<details><summary>${seen.length - 2} more</summary>${seen.slice(2).join('')}</details>`
        : seen.join(''),
    ),
  ];
  return `<article><h3>${escapeMarkup(code)}</h3><p>${escapeMarkup(message)}</p><dl>${rows.join('')}</dl></article>`;
}

function section(title: string, items: readonly string[], wrap = (html: string): string => html): string {
  return items.length > 0
    ? `<section class="${title.toLowerCase()}"><h2>${title}</h2>\n${wrap(items.join('\n'))}</section>`
    : '';
}

/** The report as one page that runs no script and loads nothing. */
export function renderHtml({ verdict, summary, causes, notes, unchecked }: Report): string {
  const gaps = unchecked.map((what) => `<li>${escapeMarkup(what)}</li>`);
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${VERDICT_WORDS[verdict]}: ${escapeMarkup(summary)}</title>
<style>${STYLE}</style>
</head>
<body class="${verdict}">
<main>
<p class="verdict">${VERDICT_WORDS[verdict]}</p>
<h1>${escapeMarkup(summary)}</h1>
${section('Causes', causes.map(article))}
${section('Notes', notes.map(article))}
${section('Unchecked', gaps, (html) => `<ul>${html}</ul>`)}
</main>
</body>
</html>
`;
}
