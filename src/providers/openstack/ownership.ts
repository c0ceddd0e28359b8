// How a cluster knows its own resources. Names alone never decide, since anybody may use any name.
import type { Machine } from '../../api/machine.ts';
import { roleOf } from '../../api/roles.ts';
import type { Collection, Networked, Server } from './resources.ts';
import { pathTo, type Session } from './session.ts';

/** Keys of a server's metadata. */
const [CLUSTER, MACHINE, ROLE] = ['openshiftClusterID', 'slipwayMachine', 'slipwayRole'];

export function clusterTag(infraID: string): string {
  return `${CLUSTER}=${infraID}`;
}

/** Neutron takes tags only in a second call. A description is there from the start, whenever the caller is killed. */
export function description(infraID: string, machine?: string): string {
  return `Made by Slipway for ${clusterTag(infraID)}${machine === undefined ? '' : ` ${MACHINE}=${machine}`}`;
}

export function isOwned(infraID: string, resource: Networked): boolean {
  const tag = clusterTag(infraID);
  return resource.tags.includes(tag) || `${resource.description} `.startsWith(`${description(infraID)} `);
}

export function serverMarks(infraID: string, machine: Machine): Record<string, string> {
  return { [CLUSTER]: infraID, [MACHINE]: machine.metadata.name, [ROLE]: roleOf(machine) };
}

export function isOwnedServer(infraID: string, { tags, metadata }: Server): boolean {
  return tags.includes(clusterTag(infraID)) || metadata[CLUSTER] === infraID;
}

/** The name of the Machine that a server was made for. It outlasts a renaming. */
export function machineOf({ name, metadata }: Server): string {
  return metadata[MACHINE] ?? name;
}

export function hasRole({ metadata }: Server, role: string): boolean {
  return metadata[ROLE] === role;
}

/** Gives a resource of Neutron's the tags that it lacks. */
export async function ensureTags(
  session: Session,
  collection: Collection,
  { id, name, tags }: Networked,
  wanted: readonly string[],
): Promise<void> {
  if (wanted.every((tag) => tags.includes(tag))) return;
  const body = { tags: [...new Set([...tags, ...wanted])] };
  await session.put(pathTo(collection, id, 'tags'), `tag ${collection.noun} ${name || id}`, body);
}
