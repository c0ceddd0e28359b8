import { createHash } from 'node:crypto';
import type { Context } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { deleteCookie, getSignedCookie, setSignedCookie } from 'hono/cookie';
import { CONSOLE_USER } from '../../api/names.ts';
import { matchesHash } from '../../pki/password.ts';
import { HOUR, SECOND } from '../../system/duration.ts';
import { contentPolicy, type Gate } from './app.ts';
import { readAsset } from './assets.ts';
import { loginPage } from './pages.ts';

const SESSION = 12 * HOUR;
const HASH_FRESH_FOR = 5 * SECOND;
/** Each attempt costs a hash, which is slow on purpose. */
const MOST_ATTEMPTS_AT_ONCE = 4;
const COOKIE = { prefix: 'host', secure: true, path: '/', httpOnly: true, sameSite: 'Lax' } as const;
const smallBody = bodyLimit({ maxSize: 4096 });

/** Cookies ignore ports, and every local cluster is on the same address. */
function cookieName({ req }: Context): string {
  return `slipway-${new URL(req.url).port}`;
}

/** The hash as the cluster has it now. While the cluster cannot say, the last one stands: that is when people look. */
function keptFresh(first: string, read: () => Promise<string>): () => Promise<string> {
  let hash = Promise.resolve(first);
  let readAt = Date.now();
  return () => {
    if (Date.now() - readAt > HASH_FRESH_FOR) {
      const before = hash;
      [hash, readAt] = [read().catch(() => before), Date.now()];
    }
    return hash;
  };
}

/**
 * Lets in only those who have logged in. A session is its expiry, signed with the password's hash. So it holds on
 * every replica with nothing shared but the Secret, and a new password ends it.
 */
export async function loginGate(firstHash: string, readHash: () => Promise<string>): Promise<Gate> {
  const style = await readAsset('login.css');
  const policy = contentPolicy(`style-src 'sha256-${createHash('sha256').update(style).digest('base64')}'`);
  const currentHash = keptFresh(firstHash, readHash);
  let attempts = 0;

  function refuse(context: Context, complaint?: string, status: 401 | 429 = 401): Response {
    return context.html(loginPage(style, complaint), status, { 'content-security-policy': policy });
  }

  async function isLoggedIn(context: Context): Promise<boolean> {
    if (!context.req.header('cookie')) return false;
    return Number(await getSignedCookie(context, await currentHash(), cookieName(context), COOKIE.prefix)) > Date.now();
  }

  async function logIn(context: Context): Promise<Response> {
    const form = new URLSearchParams(await context.req.text());
    const hash = await currentHash();
    if (attempts >= MOST_ATTEMPTS_AT_ONCE) return refuse(context, 'Too many people are logging in. Try again.', 429);
    attempts++;
    const right = await matchesHash(form.get('password')?.trim() ?? '', hash).finally(() => attempts--);
    if (!right || form.get('user')?.trim() !== CONSOLE_USER) return refuse(context, 'The user or password is wrong.');
    const options = { ...COOKIE, maxAge: SESSION / SECOND };
    await setSignedCookie(context, cookieName(context), String(Date.now() + SESSION), hash, options);
    return context.redirect(context.req.url, 303);
  }

  return {
    user: CONSOLE_USER,
    stillAdmits: isLoggedIn,
    async admit(context, next) {
      if (context.req.method !== 'POST') return (await isLoggedIn(context)) ? next() : refuse(context);
      if (context.req.path !== '/logout')
        return smallBody(context, async () => void (context.res = await logIn(context)));
      deleteCookie(context, cookieName(context), COOKIE);
      return context.redirect('/', 303);
    },
  };
}
