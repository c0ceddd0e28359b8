import type { Dispatcher } from 'undici';
import { openPool } from '../../../kube/connection.ts';
import { SECOND } from '../../../system/duration.ts';
import { messageOf, SlipwayError } from '../../../system/errors.ts';
import { printable } from '../../../system/text.ts';
import { backoff, pause } from '../../../system/waiting.ts';
import { ProvisionerUnavailable } from '../provisioner.ts';

export interface IronicAccess {
  readonly url: string;
  /** For `http_basic`. Without them Ironic must be on `noauth`. */
  readonly username?: string;
  readonly password?: string;
  /** PEM. Without it, the system's authorities are trusted. */
  readonly ca?: string;
}

/** Minor versions of the API: the first that serves a node's inventory, and the one that this is written against. */
const OLDEST = 81;
const PREFERRED = 82;
const VERSION = 'x-openstack-ironic-api-version';
const READ_TRIES = 3;
/** Some requests wait for a BMC, on which ipmitool gives up after a minute. */
const TIMEOUT = 150 * SECOND;

/** The node is locked or has just moved on, or the conductor is full: the same request may work in a moment. */
const BUSY = /is locked by host|transition is in progress|node .* while it is in state|free conductor workers/;

/** A request that Ironic understood and would not carry out. */
export class IronicRefusal extends SlipwayError {
  readonly status: number;
  readonly isBusy: boolean;

  constructor(status: number, message: string) {
    super('IronicRefused', message);
    this.status = status;
    this.isBusy = BUSY.test(message);
  }
}

/** The version to speak with a server that takes those from `least` to `most`, if there is one. */
export function chooseVersion(least: string, most: string): string | undefined {
  const minor = (version: string): number => Number(/^1\.(\d+)$/.exec(version)?.[1]);
  const chosen = Math.min(minor(most), Math.max(minor(least), PREFERRED));
  return chosen >= OLDEST ? `1.${chosen}` : undefined;
}

/** As much of an error as belongs in a status. */
export function firstWords(error: string): string {
  return printable(error.split('\nTraceback')[0] ?? '').slice(0, 500);
}

/** Ironic's words are in a JSON object, which older versions put in a string of another. */
export function faultIn(body: string): string {
  let fault: unknown = body;
  try {
    const { error_message: inner } = JSON.parse(body) as { error_message?: string | object };
    const { faultstring, description } = (typeof inner === 'string' ? JSON.parse(inner) : inner) as Record<
      string,
      unknown
    >;
    fault = faultstring ?? description ?? body;
  } catch {
    // A proxy answers in its own way.
  }
  return firstWords(String(fault));
}

interface Answer {
  readonly status: number;
  readonly headers: Dispatcher.ResponseData['headers'];
  readonly body: string;
}

export class IronicClient {
  readonly #access: IronicAccess;
  readonly #signal: AbortSignal;
  #pool: Dispatcher | undefined;
  #version: string | undefined;

  constructor(access: IronicAccess, signal: AbortSignal) {
    this.#access = access;
    this.#signal = signal;
  }

  /** Gives undefined for what does not exist. */
  async get<T>(path: string): Promise<T | undefined> {
    try {
      return await this.request<T>('GET', path);
    } catch (error) {
      if (error instanceof IronicRefusal && error.status === 404) return undefined;
      throw error;
    }
  }

  /** `path` is below `/v1`. It throws IronicRefusal or ProvisionerUnavailable. */
  async request<T>(method: string, path: string, content?: unknown): Promise<T> {
    this.#version ??= await this.#negotiate();
    const { status, body } = await this.#send(method, path, content);
    if (status < 300) return (body ? JSON.parse(body) : undefined) as T;
    // Ironic has been replaced by another version.
    if (status === 406) this.#version = undefined;
    const refusal = new IronicRefusal(status, faultIn(body));
    // Ironic answers 500 when the BMC behind it fails.
    const isAnswer = [400, 404, 409].includes(status) || (status === 500 && path.includes('/management/'));
    if (isAnswer || refusal.isBusy) throw refusal;
    const what = [401, 403].includes(status) ? 'refuses the credentials' : 'cannot be used';
    throw new ProvisionerUnavailable(`Ironic at ${this.#access.url} ${what}: ${status} ${refusal.message}`);
  }

  async #negotiate(): Promise<string> {
    const { url } = this.#access;
    const { status, headers } = await this.#send('GET', '/');
    const [least, most] = ['minimum', 'maximum'].map((end) => headers[`x-openstack-ironic-api-${end}-version`]);
    if (typeof least !== 'string' || typeof most !== 'string') {
      const why = [401, 403].includes(status) ? 'refuses the credentials' : 'does not answer as Ironic does';
      throw new ProvisionerUnavailable(`${url} ${why}: status ${status}`);
    }
    const version = chooseVersion(least, most);
    if (version) return version;
    throw new ProvisionerUnavailable(
      `Ironic at ${url} has API ${most}, and 1.${OLDEST} (Ironic 21.3) is the least that will do`,
    );
  }

  /** Only reads are sent again here. After a write that may have been lost, the caller looks at the node first. */
  async #send(method: string, path: string, content?: unknown): Promise<Answer> {
    const { url, username, password = '', ca } = this.#access;
    const headers = {
      accept: 'application/json',
      'content-type': 'application/json',
      [VERSION]: this.#version,
      authorization: username && `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`,
    };
    const body = content === undefined ? undefined : JSON.stringify(content);
    for (let tries = 1; ; tries++) {
      try {
        this.#pool ??= openPool({ server: url, ca }, { headersTimeout: TIMEOUT, keepAliveTimeout: SECOND });
        const base = new URL(url).pathname.replace(/(\/v1)?\/*$/, '/v1');
        const answer = await this.#pool.request({ method, path: base + path, headers, body, signal: this.#signal });
        return { status: answer.statusCode, headers: answer.headers, body: await answer.body.text() };
      } catch (cause) {
        this.#signal.throwIfAborted();
        if (method !== 'GET' || tries === READ_TRIES)
          throw new ProvisionerUnavailable(`cannot reach Ironic at ${url}: ${messageOf(cause)}`, cause);
      }
      await pause(backoff(tries, 100, SECOND), this.#signal);
    }
  }
}
