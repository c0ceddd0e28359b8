import type { Condition } from '../../api/conditions.ts';
import { groupOf, type KubeObject, keyOf, type Resource } from '../../api/meta.ts';
import { INSTALL_CONFIG } from '../../api/names.ts';
import * as api from '../../api/resources.ts';
import type { Facts } from '../../health/snapshot.ts';
import type { FactStore } from '../fact-store.ts';
import { EVENT_REASONS, isPlatformNamespace } from '../kinds.ts';
import * as cluster from './cluster-facts.ts';
import { complaintsIn, conditionsOf, countOf, factOf, textOf } from './fields.ts';
import * as machines from './machine-facts.ts';

/** What an object adds to a store. It is apart from the reading, so that an unchanged object is read only once. */
export type Addition = (store: FactStore) => void;
type Reader = (object: KubeObject, source: string) => Addition | undefined;

/** The group matters: config.openshift.io has a kind Node too, and Cluster API a kind Machine. */
function idOf({ apiVersion, kind }: Pick<Resource, 'apiVersion' | 'kind'>): string {
  return `${groupOf(apiVersion)}/${kind}`;
}

function reader<T extends KubeObject>(
  resource: Resource<T>,
  read: (object: T, source: string) => Addition | undefined,
): [string, Reader] {
  return [idOf(resource), read as Reader];
}

function adding<K extends keyof Facts>(kind: K, fact: Facts[K]): Addition {
  return (store) => store.add(kind, fact);
}

function inPlatform({ metadata }: KubeObject): boolean {
  return isPlatformNamespace(metadata.namespace ?? 'default');
}

const READERS = new Map<string, Reader>([
  reader(api.Nodes, (node, source) => adding('nodes', machines.nodeFact(node, source))),
  reader(api.Machines, (machine, source) => adding('machines', machines.machineFact(machine, source))),
  reader(api.MachineSets, (set, source) => adding('machineSets', machines.machineSetFact(set, source))),
  reader(api.BareMetalHosts, (host, source) => adding('hosts', machines.hostFact(host, source))),
  reader(api.MachineHealthChecks, (check, source) =>
    adding('healthChecks', { ...factOf(check, source), conditions: conditionsOf(check.status?.conditions) }),
  ),
  reader(api.Csrs, (csr, source) => adding('csrs', machines.csrFact(csr, source))),
  reader(api.ClusterVersions, (version, source) => adding('versions', cluster.versionFact(version, source))),
  reader(api.ClusterOperators, (operator, source) => adding('operators', cluster.operatorFact(operator, source))),
  reader(api.MachineConfigPools, (pool, source) => adding('pools', cluster.poolFact(pool, source))),
  reader(api.DisruptionBudgets, (budget, source) => adding('budgets', cluster.budgetFact(budget, source))),
  reader(api.Leases, (lease, source) => adding('leases', cluster.leaseFact(lease, source))),
  reader(api.Pods, (pod, source) => (inPlatform(pod) ? adding('pods', cluster.podFact(pod, source)) : undefined)),
  reader(api.Events, (event, source) => {
    if (!inPlatform(event) || !EVENT_REASONS.includes(event.reason ?? '') || !event.involvedObject) return undefined;
    const message = cluster.eventMessage(event, source);
    return (store) => store.note(message);
  }),
  reader(api.Infrastructures, ({ status }) => {
    const platform = textOf(status?.platformStatus?.type ?? status?.platform);
    return (store) => store.set({ platform });
  }),
  reader(
    api.ControlPlaneMachineSets,
    ({ spec }) =>
      (store) =>
        store.set({ controlPlaneReplicas: countOf(spec?.replicas) }),
  ),
  reader(api.ConfigMaps, (map, source) => {
    if (keyOf(map.metadata) !== keyOf(INSTALL_CONFIG)) return undefined;
    const installConfig = cluster.installConfigOf(map, source);
    return (store) => store.set({ installConfig });
  }),
]);

/** Somebody who hands over an object of some other kind means its conditions. */
function complaints(
  kind: string,
  object: KubeObject & { status?: { conditions?: Condition[] } },
  source: string,
): Addition | undefined {
  if (!Array.isArray(object.status?.conditions) || !inPlatform(object)) return undefined;
  const about = { kind, name: String(object.metadata.name), namespace: textOf(object.metadata.namespace) };
  const found = complaintsIn(conditionsOf(object.status.conditions));
  return (store) => found.forEach(({ text }) => store.note({ source, text, level: 'error', about }));
}

/** Turns an object of the given kind into facts. */
export function readObject(type: Pick<Resource, 'apiVersion' | 'kind'>, object: KubeObject, source: string): Addition {
  const read = READERS.get(idOf(type));
  try {
    if (read && textOf(object.metadata.name) === undefined) throw new TypeError('no name');
    return (read ? read(object, source) : complaints(type.kind, object, source)) ?? (() => undefined);
  } catch {
    // The error is left out: a parser's message quotes its input, which may be secret.
    return (store) => store.unchecked.add(`${source}: a malformed ${type.kind}`);
  }
}
