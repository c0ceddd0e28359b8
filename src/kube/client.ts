import type { Dispatcher } from 'undici';
import type { KubeObject, ObjectName, Resource } from '../api/meta.ts';
import { SECOND } from '../system/duration.ts';
import { messageOf } from '../system/errors.ts';
import { backoff, pause } from '../system/waiting.ts';
import { ApiError, isStatus, unlessStatus } from './api-error.ts';
import { type Connection, openPool } from './connection.ts';

export interface Scope {
  readonly namespace?: string;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
}

export interface Listing<T> {
  readonly items: T[];
  readonly resourceVersion: string;
}

export interface WatchEvent<T> {
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  readonly object: T;
}

export interface RequestOptions {
  readonly query?: Readonly<Record<string, string | number | boolean | undefined>>;
  readonly body?: unknown;
  readonly contentType?: string;
  readonly bodyTimeout?: number;
  readonly signal?: AbortSignal;
}

export interface ClientOptions {
  /** Ends every request in flight, and refuses new ones. */
  readonly signal?: AbortSignal;
  readonly timeoutMs?: number;
  readonly pageSize?: number;
  /** Runs before each write, and may throw to stop it. */
  readonly beforeWrite?: () => void;
}

/** In a write's metadata, it clears the record of who owns which field. The server keeps none then until somebody applies. */
export const UNTRACKED = { managedFields: [{}] };

const FIELD_MANAGER = 'slipway';
/** By default the server parses each body a second time, for warnings that nothing here reads. */
const NO_WARNINGS = { fieldValidation: 'Ignore' };
const THROTTLE_RETRIES = 10;
/** The server ends each watch after this long, so a longer silence means that the connection is dead. */
const WATCH_SECONDS = 90;

export function apiPath(apiVersion: string): string {
  return `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`;
}

export function pathOf(resource: Resource, { namespace, name }: Partial<ObjectName>, subresource?: string): string {
  const within = resource.namespaced && namespace ? ['namespaces', namespace] : [];
  const segments = [...within, resource.plural, name, subresource].filter((segment) => segment !== undefined);
  return [apiPath(resource.apiVersion), ...segments.map(encodeURIComponent)].join('/');
}

/** A Kubernetes API client on keep-alive connections. It opens as many as it has requests and watches in flight. */
export class Client {
  readonly server: string;
  readonly #connection: Connection;
  readonly #options: ClientOptions;
  readonly #pool: Dispatcher;

  constructor(connection: Connection, options: ClientOptions = {}) {
    const timeout = options.timeoutMs ?? 30 * SECOND;
    this.server = connection.server;
    this.#connection = connection;
    this.#options = options;
    this.#pool = openPool(connection, { headersTimeout: timeout, bodyTimeout: timeout });
    if (options.signal?.aborted) this.close();
    options.signal?.addEventListener('abort', this.close, { once: true });
  }

  readonly close = (): void => {
    this.#options.signal?.removeEventListener('abort', this.close);
    void this.#pool.destroy();
  };

  async #send(method: string, path: string, options: RequestOptions): Promise<Dispatcher.ResponseData> {
    const url = new URL(this.server.replace(/\/$/, '') + path);
    for (const [name, value] of Object.entries(options.query ?? {})) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    for (let attempt = 0; ; attempt++) {
      const headers = {
        accept: 'application/json, */*',
        'user-agent': FIELD_MANAGER,
        'content-type': options.contentType ?? 'application/json',
        ...(await this.#connection.headers?.()),
      };
      if (method !== 'GET') this.#options.beforeWrite?.();
      const body = options.body === undefined ? undefined : JSON.stringify(options.body);
      const response = await this.#pool
        .request({
          origin: url.origin,
          path: url.pathname + url.search,
          method,
          headers,
          body,
          signal: options.signal,
          bodyTimeout: options.bodyTimeout,
          // Otherwise a DELETE with a body closes its connection, and costs the next request a handshake.
          reset: false,
        })
        .catch((cause: unknown) => {
          throw new ApiError(0, `cannot reach the API server at ${url.origin}: ${messageOf(cause)}`, { cause });
        });
      if (response.statusCode < 300) return response;
      const error = ApiError.fromResponse(response.statusCode, await response.body.text(), `${method} ${path}`);
      // A refused eviction is a 429 too, but it is an answer, not a request to slow down.
      if (error.status !== 429 || path.endsWith('/eviction') || attempt === THROTTLE_RETRIES) throw error;
      // The server names whole seconds, though a new kind's cache is ready in milliseconds: work up to its figure.
      const asked = Math.min(Number(response.headers['retry-after']) || 1, 10) * SECOND;
      await pause(backoff(attempt + 1, 25, asked), options.signal);
    }
  }

  async request<T>(method: string, path: string, options: RequestOptions = {}): Promise<T> {
    return (await (await this.#send(method, path, options)).body.json()) as T;
  }

  async text(path: string, options: RequestOptions = {}): Promise<string> {
    return (await this.#send('GET', path, options)).body.text();
  }

  /** Gives undefined if the object does not exist. */
  get<T extends KubeObject>(resource: Resource<T>, name: ObjectName): Promise<T | undefined> {
    return unlessStatus(404, this.request<T>('GET', pathOf(resource, name)));
  }

  /** Lists page by page. Each item gets its `apiVersion` and `kind`, which the server leaves out of lists. */
  async list<T extends KubeObject>(
    resource: Resource<T>,
    scope: Scope = {},
    signal?: AbortSignal,
  ): Promise<Listing<T>> {
    type Page = { items: T[] | null; metadata: { resourceVersion: string; continue?: string } };
    const { namespace, ...selectors } = scope;
    const items: T[] = [];
    let next: string | undefined;
    for (;;) {
      const query = { ...selectors, limit: this.#options.pageSize ?? 500, continue: next };
      const page = await this.request<Page>('GET', pathOf(resource, { namespace }), { query, signal });
      for (const item of page.items ?? [])
        items.push({ apiVersion: resource.apiVersion, kind: resource.kind, ...item });
      next = page.metadata.continue;
      if (!next) return { items, resourceVersion: page.metadata.resourceVersion };
    }
  }

  /** Yields changes after `resourceVersion` until the server ends the watch. An ERROR event is thrown. */
  async *watch<T extends KubeObject>(
    resource: Resource<T>,
    { namespace, ...selectors }: Scope,
    resourceVersion: string,
    signal: AbortSignal,
  ): AsyncGenerator<WatchEvent<T>> {
    const path = pathOf(resource, { namespace });
    const query = {
      ...selectors,
      watch: true,
      allowWatchBookmarks: true,
      resourceVersion,
      timeoutSeconds: WATCH_SECONDS,
    };
    const { body } = await this.#send('GET', path, { query, signal, bodyTimeout: (WATCH_SECONDS + 15) * SECOND });
    try {
      for await (const line of linesOf(body)) {
        const event = JSON.parse(line) as WatchEvent<T> | { type: 'ERROR'; object: { code: number; message: string } };
        if (event.type === 'ERROR') throw new ApiError(event.object.code, `watch ${path}: ${event.object.message}`);
        yield event;
      }
    } finally {
      body.on('error', () => undefined).destroy();
    }
  }

  create<T extends KubeObject>(resource: Resource<T>, object: T): Promise<T> {
    const path = pathOf(resource, { namespace: object.metadata.namespace });
    return this.request('POST', path, { body: typed(resource, object), query: NO_WARNINGS });
  }

  /**
   * Creates a named custom object without the two seconds for which the server holds a POST while its kind is new.
   * It is an apply at a version that no object has, so it fails with 409 if the name is taken.
   */
  createAtOnce<T extends KubeObject>(resource: Resource<T>, object: T): Promise<T> {
    return this.apply(resource, { ...object, metadata: { ...object.metadata, resourceVersion: '1' } });
  }

  /** Replaces an object or its subresource, and fails with 409 if it has changed since it was read. */
  update<T extends KubeObject>(resource: Resource<T>, object: T, subresource?: string): Promise<T> {
    return this.request('PUT', pathOf(resource, object.metadata, subresource), {
      body: typed(resource, object),
      query: NO_WARNINGS,
    });
  }

  /** A JSON merge patch. Put `metadata.resourceVersion` in it to make it conditional. */
  patch<T extends KubeObject>(resource: Resource<T>, name: ObjectName, body: object, subresource?: string): Promise<T> {
    return this.request('PATCH', pathOf(resource, name, subresource), {
      body,
      contentType: 'application/merge-patch+json',
      query: NO_WARNINGS,
    });
  }

  /** Server-side apply: creates the object, or takes over the fields that it lists. Unknown fields are refused. */
  apply<T extends KubeObject>(resource: Resource<T>, object: T, fieldManager = FIELD_MANAGER): Promise<T> {
    return this.request('PATCH', pathOf(resource, object.metadata), {
      body: typed(resource, object),
      contentType: 'application/apply-patch+yaml',
      query: { fieldManager, force: true, fieldValidation: 'Strict' },
    });
  }

  /**
   * Deletes the object if it is still there, and gives it back if finalizers hold it.
   * With a `uid`, a later object of the same name is left alone.
   */
  async delete<T extends KubeObject>(
    resource: Resource<T>,
    name: ObjectName & { uid?: string },
    gracePeriodSeconds?: number,
  ): Promise<T | undefined> {
    const body = { preconditions: { uid: name.uid }, gracePeriodSeconds };
    const deleting = this.request<T>('DELETE', pathOf(resource, name), { body });
    const answer = await unlessStatus(404, deleting).catch(async (error: unknown) => {
      // A conflict mostly means that a later object has the name, but only a look can tell.
      if (isStatus(error, 409) && (await this.get(resource, name))?.metadata.uid !== name.uid) return undefined;
      throw error;
    });
    return answer?.metadata.finalizers?.length ? answer : undefined;
  }
}

/** Only a line feed ends a line here, and a line that the end of the stream cuts short is dropped. */
async function* linesOf(body: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let rest = '';
  for await (const chunk of body) {
    const lines = decoder.decode(chunk, { stream: true }).split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    yield* lines;
  }
}

function typed<T extends KubeObject>({ apiVersion, kind }: Resource<T>, object: T): T {
  return { ...object, apiVersion, kind };
}
