// Finds what a config names. A name that fits several things is an error, never a choice.
import { printable } from '../../system/text.ts';
import { InvalidConfiguration } from '../provider.ts';
import type { Collection, Resource } from './resources.ts';
import type { Query, Session } from './session.ts';
import type { Filter } from './spec.ts';

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
const SHOWN = 10;

/** Neutron's names for the keys of a filter, where they differ. */
const PARAMETERS: Readonly<Record<string, string>> = {
  projectId: 'project_id',
  tenantId: 'tenant_id',
  tagsAny: 'tags-any',
  notTags: 'not-tags',
  notTagsAny: 'not-tags-any',
  networkId: 'network_id',
  ipVersion: 'ip_version',
  ipv6AddressMode: 'ipv6_address_mode',
  ipv6RaMode: 'ipv6_ra_mode',
  subnetpoolId: 'subnetpool_id',
};

function some(texts: readonly string[]): string {
  return [...texts.slice(0, SHOWN), ...(texts.length > SHOWN ? ['...'] : [])].join(', ');
}

function theOnly<T extends Resource>({ noun }: Collection, found: readonly T[], which: string, hint = ''): T {
  const [first] = found;
  if (first && found.length === 1) return first;
  const message = first
    ? `there are ${found.length} ${noun}s ${which}; give the ID of one: ${some(found.map(({ id }) => id))}`
    : `there is no ${noun} ${which}${hint}`;
  throw new InvalidConfiguration(printable(message));
}

export async function byNameOrID<T extends Resource>(
  session: Session,
  collection: Collection<T>,
  name: string,
): Promise<T> {
  const identified = UUID.test(name) ? await session.get(collection, name.toLowerCase()) : undefined;
  if (identified) return identified;
  // Nova filters neither flavors nor server groups by name, so what it lists can serve as a hint.
  const listed = await session.list(collection, collection.service === 'compute' ? {} : { name });
  const found = listed.filter((one) => one.name === name || one.id === name);
  const hint = listed.length > 0 ? `; there are ${some(listed.map((one) => one.name))}` : '';
  return theOnly(collection, found, `called "${name}"`, hint);
}

function queryOf(filter: Filter): Query {
  const set = Object.entries(filter).filter(([, value]) => value);
  return Object.fromEntries(set.map(([key, value]) => [PARAMETERS[key] ?? key, String(value)]));
}

/** One of Neutron's resources. Of two filters that set the same key, the later counts. */
export async function byFilter<T extends Resource>(
  session: Session,
  collection: Collection<T>,
  ...filters: (Filter | undefined)[]
): Promise<T> {
  const query: Query = Object.assign({}, ...filters.map((filter) => queryOf(filter ?? {})));
  const terms = Object.entries(query).map(([key, value]) => `${key} "${value}"`);
  if (terms.length === 0) throw new InvalidConfiguration(`a ${collection.noun} needs a uuid or a filter`);
  return theOnly(collection, await session.list(collection, query), `with ${terms.join(' and ')}`);
}
