import { isTrue } from '../../src/api/conditions.ts';
import { MACHINE_NAMESPACE } from '../../src/api/names.ts';
import { roleOf } from '../../src/api/roles.ts';
import { Machines, Nodes } from '../../src/api/resources.ts';

export async function machines(client, role) {
  const { items } = await client.list(Machines, { namespace: MACHINE_NAMESPACE });
  return items.filter((machine) => role === undefined || roleOf(machine) === role);
}

export async function readyNodes(client) {
  const { items } = await client.list(Nodes);
  return items.filter((node) => isTrue(node.status.conditions, 'Ready')).map(({ metadata }) => metadata.name);
}

export function conditionOf(object, type) {
  return object?.status?.conditions?.find((condition) => condition.type === type);
}

/** The names of what a report's causes blame. */
export function blamed(report) {
  return report.causes.flatMap(({ objects }) => objects.map(({ name }) => name));
}
