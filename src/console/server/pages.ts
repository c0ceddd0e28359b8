// The two pages that the server writes itself. Nothing from a request or a cluster goes into either.
import { CONSOLE_USER } from '../../api/names.ts';
import type { Offer } from '../picture/picture.ts';
import { escapeMarkup } from '../report/words.ts';

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path fill="#06c" d="M0 15V7l16 8zM3 2l12 5-4 4-8-4z"/></svg>`;

function page(title: string, head: string, body: string): string {
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(ICON)}">
${head}
</head>
<body>
${body}
</body>
</html>
`;
}

export function consolePage(offer: Offer): string {
  return page(
    'Slipway',
    '<link rel="stylesheet" href="/console.css">\n<script type="module" src="/console.js"></script>',
    `<div id="console" data-offer="${escapeMarkup(JSON.stringify(offer))}"></div>
<noscript>The console needs scripts. For a page that does not, run: slipway diagnose -o html</noscript>`,
  );
}

/** It posts to the address that was asked for, so a link to any view survives the login. */
export function loginPage(style: string, complaint?: string): string {
  return page(
    'Log in · Slipway',
    `<style>${style}</style>`,
    `<main>
<h1>Log in to Slipway</h1>
${complaint ? `<p role="alert">${complaint}</p>` : ''}
<form method="post">
<label>User <input name="user" value="${CONSOLE_USER}" autocomplete="username" autocapitalize="none" required></label>
<label>Password <input name="password" type="password" autocomplete="current-password" required autofocus></label>
<button>Log in</button>
</form>
<p>The installer wrote the password to <code>auth/kubeadmin-password</code> in the cluster's directory.</p>
</main>`,
  );
}
