// HTTP as OpenStack's services speak it: time-outs, retries, and their several shapes of error.
import { setMaxListeners } from 'node:events';
import { STATUS_CODES } from 'node:http';
import { type Dispatcher, EnvHttpProxyAgent, request } from 'undici';
import type { ZodType } from 'zod';
import { SECOND } from '../../system/duration.ts';
import { Exit, hasCode, messageOf, SlipwayError } from '../../system/errors.ts';
import { printable } from '../../system/text.ts';
import { backoff, pause, scoped } from '../../system/waiting.ts';
import type { Credentials } from './credentials.ts';

const DEFAULT_TIMEOUT = 60;
const ATTEMPTS = 5;
const MAX_REPLY_BYTES = 64 * 1024 * 1024;
const MAX_MESSAGE = 600;
const NEVER_CONNECTED = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT'];
const UNTRUSTED = /certificate/i;

export interface Call {
  /** Who is asked, and for what: the start of an error's message, as in "Nova could not create server a". */
  readonly service: string;
  readonly purpose: string;
  readonly method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  readonly url: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: unknown;
  /** Doing it twice would make two of something. */
  readonly once?: boolean;
  /** Part of the body, which an error might quote. */
  readonly secret?: string;
}

export interface Reply {
  readonly headers: Dispatcher.ResponseData['headers'];
  /** Undefined unless it is JSON. */
  readonly body: unknown;
}

interface Failure {
  /** 0 if there was no answer. */
  readonly status: number;
  readonly words: string;
  /** The cloud may have carried the call out all the same, or may still be doing so. */
  readonly uncertain: boolean;
  readonly isJson?: boolean;
  /** Asking again may help, after this many milliseconds at the least. */
  readonly retryAfter?: number;
}

export class CloudError extends SlipwayError {
  readonly status: number;
  /** The call was to make something, and it is not known whether it has, or will yet. */
  readonly mayHaveMade: boolean;
  /** The resource that the call named does not exist. A 404 from Keystone or a proxy does not say that. */
  readonly isGone: boolean;

  constructor({ service, purpose, secret, once = false }: Call, { status, words, uncertain, isJson = false }: Failure) {
    const said = printable(secret ? words.replaceAll(secret, '***') : words).slice(0, MAX_MESSAGE);
    super('OpenStackError', `${service} could not ${printable(purpose)}: ${said}${status ? ` (HTTP ${status})` : ''}`, {
      exit: Exit.infrastructure,
      remedy: 'Correct what OpenStack names, and run the command again.',
    });
    this.status = status;
    this.mayHaveMade = once && uncertain;
    this.isGone = status === 404 && isJson && service !== 'Keystone';
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is CloudError {
  return error instanceof CloudError && statuses.includes(error.status);
}

function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Keystone, Nova and Neutron each wrap a message in a key of their own. Glance and proxies answer in text or HTML. */
function wordsOf(text: string, status: number): string {
  const body = jsonOf(text);
  const parts: unknown[] = [body, ...Object.values(body ?? {})];
  const message = parts.map((part) => (part as { message?: unknown } | null)?.message).find(Boolean);
  const plain = (typeof message === 'string' ? message : text).replace(/<\/?[a-z!][^<>]*>/gi, ' ');
  return plain.replace(/\s+/g, ' ').trim() || (STATUS_CODES[status] ?? 'no reason given');
}

function refusal(status: number, headers: Reply['headers'], text: string): Failure {
  const asked = Math.min(Number(headers['retry-after']) || 0, 30) * SECOND;
  const mayPass = status === 429 || (status >= 500 && status !== 501);
  return {
    status,
    words: wordsOf(text, status),
    uncertain: status >= 500,
    isJson: jsonOf(text) !== undefined,
    retryAfter: mayPass ? asked : undefined,
  };
}

function silence(origin: string, error: unknown): Failure {
  const words = `no answer from ${origin}: ${messageOf(error)}`;
  if (UNTRUSTED.test(words))
    return { status: 0, words: `${words}; name the cloud's authority as cacert in clouds.yaml`, uncertain: false };
  return { status: 0, words, uncertain: !hasCode(error, ...NEVER_CONNECTED), retryAfter: 0 };
}

export class Http {
  readonly #dispatcher: Dispatcher;
  readonly #timeout: number;
  readonly #signal: AbortSignal;

  constructor({ ca, verify = true, insecure, api_timeout = DEFAULT_TIMEOUT }: Credentials, signal: AbortSignal) {
    const tls = { ca, rejectUnauthorized: verify && !insecure };
    this.#dispatcher = new EnvHttpProxyAgent({ connect: tls, requestTls: tls, maxResponseSize: MAX_REPLY_BYTES });
    this.#timeout = api_timeout * SECOND;
    this.#signal = signal;
    // Each call in flight listens to it.
    setMaxListeners(0, signal);
  }

  /** A call that makes something is sent again only when it is certain that the cloud did not act on it. */
  async send(call: Call): Promise<Reply> {
    for (let attempt = 1; ; attempt++) {
      const result = await scoped(this.#signal, this.#timeout, (signal) => this.#attempt(call, signal));
      this.#signal.throwIfAborted();
      if (!('words' in result)) return result;
      if (result.retryAfter === undefined || (call.once && result.uncertain) || attempt === ATTEMPTS)
        throw new CloudError(call, result);
      await pause(Math.max(result.retryAfter, backoff(attempt, SECOND / 4, 5 * SECOND)), this.#signal);
    }
  }

  async #attempt({ method, url, headers, body }: Call, signal: AbortSignal): Promise<Reply | Failure> {
    const sent = body === undefined ? {} : { 'content-type': 'application/json' };
    try {
      const response = await request(url, {
        dispatcher: this.#dispatcher,
        method,
        headers: { accept: 'application/json', 'user-agent': 'slipway', ...sent, ...headers },
        body: JSON.stringify(body),
        signal,
      });
      const text = await response.body.text();
      return response.statusCode < 300
        ? { headers: response.headers, body: jsonOf(text) }
        : refusal(response.statusCode, response.headers, text);
    } catch (error) {
      return silence(new URL(url).origin, error);
    }
  }
}

/** The reply's body, if it has the shape that the service documents. */
export function parseReply<T>(call: Call, body: unknown, schema: ZodType<T>): T {
  const { data, error } = schema.safeParse(body);
  if (!error) return data;
  const [issue] = error.issues;
  const flaw = `${issue?.path.join('.') || 'body'}: ${issue?.message}`;
  const words = `${call.url} did not answer as ${call.service} does (${flaw})`;
  throw new CloudError(call, { status: 0, words, uncertain: true });
}
