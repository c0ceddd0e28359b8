import * as z from 'zod';
import { MINUTE } from '../../system/duration.ts';
import { Exit, SlipwayError } from '../../system/errors.ts';
import type { Credentials } from './credentials.ts';
import { type Call, CloudError, Http, hasStatus, parseReply } from './http.ts';
import { type Login, logIn, type Service } from './keystone.ts';
import type { Collection, Resource } from './resources.ts';

const SERVICES = {
  compute: { name: 'Nova', version: 'v2.1' },
  network: { name: 'Neutron', version: 'v2.0' },
  image: { name: 'Glance', version: 'v2' },
} as const;

/** Nova's microversions 2.N, by the first to have what Slipway needs. An older one would ignore tags in silence. */
export const Microversion = { tagsAtCreation: 52, volumeTypes: 67 } as const;
const novaVersion = z.object({ version: z.object({ version: z.string() }) });

const MAX_PAGES = 10_000;
const LIST_ATTEMPTS = 3;
const links = z.array(z.object({ rel: z.string(), href: z.string() })).default([]);

export type Query = Readonly<Record<string, string | undefined>>;

export interface Request extends Pick<Call, 'purpose' | 'body' | 'secret'> {
  readonly method?: Call['method'];
  readonly query?: Query;
  readonly microversion?: number;
}

/** The path of one resource, or of something that belongs to it. */
export function pathTo({ path }: Collection, ...steps: string[]): string {
  return [path, ...steps.map(encodeURIComponent)].join('/');
}

/** Glance alone puts no key around a resource. */
function single<T extends Resource>({ service, key, schema }: Collection<T>): z.ZodType<T> {
  return service === 'image' ? schema : z.object({ [key]: schema }).transform((body) => body[key] as T);
}

/** A page, with the marker of the next. The rest of a link is not used: behind a proxy it often names a wrong host. */
function page<T extends Resource>({ key, schema }: Collection<T>): z.ZodType<{ items: T[]; marker?: string }> {
  const shape = { [`${key}s`]: z.array(schema), [`${key}s_links`]: links, next: z.string().optional() };
  return z.object(shape).transform((body: Record<string, unknown>) => {
    const link = (body[`${key}s_links`] as z.output<typeof links>).find(({ rel }) => rel === 'next');
    const next = link?.href ?? (body.next as string | undefined);
    return {
      items: body[`${key}s`] as T[],
      marker: new URLSearchParams(next?.split('?')[1]).get('marker') ?? undefined,
    };
  });
}

/** One project in one region of a cloud. It logs in when it must, and holds no state but its token. */
export class Session {
  readonly #credentials: Credentials;
  readonly #http: Http;
  #login: Promise<Login> | undefined;
  #renewAt = Infinity;
  #newestMicroversion: number | undefined;

  constructor(credentials: Credentials, signal = new AbortController().signal) {
    this.#credentials = credentials;
    this.#http = new Http(credentials, signal);
  }

  /** All callers share one login. A refused one is kept for a while too, since Keystone may lock a user who insists. */
  login(): Promise<Login> {
    if (this.#login && Date.now() < this.#renewAt) return this.#login;
    this.#renewAt = Infinity;
    this.#login = logIn(this.#http, this.#credentials);
    this.#login.then(
      ({ renewAt }) => (this.#renewAt = renewAt),
      (error: unknown) => (this.#renewAt = hasStatus(error, 401) ? Date.now() + MINUTE : 0),
    );
    return this.#login;
  }

  async requireMicroversion(needed: number): Promise<void> {
    if (this.#newestMicroversion === undefined) {
      const { version } = await this.#send('compute', '', novaVersion, { purpose: 'give its version' });
      this.#newestMicroversion = Number(version.version.split('.')[1] ?? 0);
    }
    if (this.#newestMicroversion >= needed) return;
    const message = `Nova offers microversions up to 2.${this.#newestMicroversion}, and this needs 2.${needed}`;
    throw new SlipwayError('OpenStackTooOld', message, { exit: Exit.infrastructure });
  }

  async call<T>(service: Service, path: string, reply: z.ZodType<T>, request: Request): Promise<T> {
    if (service !== 'compute') return this.#send(service, path, reply, request);
    const { microversion = Microversion.tagsAtCreation } = request;
    await this.requireMicroversion(microversion);
    return this.#send(service, path, reply, { ...request, microversion });
  }

  async #send<T>(service: Service, path: string, reply: z.ZodType<T>, request: Request, isFirst = true): Promise<T> {
    const { method = 'GET', query = {}, microversion } = request;
    const loggingIn = this.login();
    const { token, roots } = await loggingIn;
    const url = new URL(`${roots[service]}/${SERVICES[service].version}/${path}`);
    for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, value);
    const headers = {
      'x-auth-token': token,
      ...(microversion ? { 'openstack-api-version': `compute 2.${microversion}` } : {}),
    };
    const call = {
      ...request,
      service: SERVICES[service].name,
      method,
      url: url.href,
      headers,
      once: method === 'POST',
    };
    try {
      return parseReply(call, (await this.#http.send(call)).body, reply);
    } catch (error) {
      if (!isFirst || !hasStatus(error, 401)) throw error;
      // The token was revoked. Nothing was done with it, so even a POST may go again.
      if (this.#login === loggingIn) this.#login = undefined;
      return this.#send(service, path, reply, request, false);
    }
  }

  /** Every page. A service may ignore a filter that it does not know, so check what matters in the result. */
  async list<T extends Resource>(collection: Collection<T>, query: Query = {}, attempt = 1): Promise<T[]> {
    const { service, noun, path, listPath = path, pagedByOffset } = collection;
    const [found, reply] = [new Map<string, T>(), page(collection)];
    let position: Query | undefined = {};
    try {
      for (let pages = 0; position; pages++) {
        if (pages === MAX_PAGES) throw new Error(`the list of ${noun}s has more than ${MAX_PAGES} pages`);
        const request: Request = { purpose: `list ${noun}s`, query: { ...query, ...position } };
        const { items, marker } = await this.call(service, listPath, reply, request);
        const before = found.size;
        for (const item of items) found.set(item.id, item);
        if (pagedByOffset) position = found.size > before ? { offset: String(found.size) } : undefined;
        else position = marker === undefined ? undefined : { marker };
      }
    } catch (error) {
      // A page starts after the last item of the one before, which somebody may have deleted meanwhile.
      if (!position?.marker || !hasStatus(error, 400, 404) || attempt === LIST_ATTEMPTS) throw error;
      return this.list(collection, query, attempt + 1);
    }
    return [...found.values()];
  }

  /** Only the project's own. Neutron would add shared ones and, for an administrator, everybody's. */
  async listOwn<T extends Resource>(collection: Collection<T>, query: Query = {}): Promise<T[]> {
    const project_id = collection.service === 'network' ? (await this.login()).projectID : undefined;
    return this.list(collection, { project_id, ...query });
  }

  get<T extends Resource>(collection: Collection<T>, id: string): Promise<T | undefined> {
    const purpose = `read ${collection.noun} ${id}`;
    return unlessGone(this.call(collection.service, pathTo(collection, id), single(collection), { purpose }));
  }

  create<T extends Resource>(
    collection: Collection<T>,
    fields: { name?: string } & Record<string, unknown>,
  ): Promise<T> {
    const { service, path, key, noun } = collection;
    const purpose = fields.name ? `create ${noun} ${fields.name}` : `create a ${noun}`;
    return this.call(service, path, single(collection), { method: 'POST', purpose, body: { [key]: fields } });
  }

  /** A change to a resource of Neutron's. */
  async put(path: string, purpose: string, body?: object): Promise<void> {
    await this.call('network', path, z.unknown(), { method: 'PUT', purpose, body });
  }

  async delete(collection: Collection, { id, name }: Resource): Promise<void> {
    const request = { method: 'DELETE', purpose: `delete ${collection.noun} ${name || id}` } as const;
    await unlessGone(this.call(collection.service, pathTo(collection, id), z.unknown(), request));
  }
}

/** Gives undefined where the resource does not exist. */
export async function unlessGone<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof CloudError && error.isGone) return undefined;
    throw error;
  }
}
