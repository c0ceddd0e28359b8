import { groupOf, keyOf, type Manifest } from '../../api/meta.ts';
import { Deployments, Events, namespaced, Pods } from '../../api/resources.ts';
import type {
  Budget,
  Candidate,
  ClusterState,
  OfferedUpdate,
  Resident,
  Workload,
} from '../../health/preflight/facts.ts';
import { type EvidenceKind, isPlatformNamespace } from '../kinds.ts';
import { SnapshotBuilder } from '../snapshot-builder.ts';
import { DIAGNOSED_KINDS } from '../wanted.ts';
import { budgetOf, candidateOf, residentOf, updatesOf, workloadOf } from './read-facts.ts';

/** What a reader is to fetch for preflight. Every Pod counts, since it takes room or has a budget. */
export const PREFLIGHT_KINDS: readonly EvidenceKind[] = [
  { resource: Pods, fieldSelector: 'status.phase!=Succeeded', install: false, routineToo: true },
  { resource: Deployments, install: false },
  { resource: namespaced('apps/v1', 'StatefulSet'), install: false },
  ...DIAGNOSED_KINDS.filter(({ resource }) => resource !== Pods && resource !== Events),
];

/** An update waits for none of the users' own workloads, and `default` is where they tend to be. */
function isRequired({ metadata: { namespace = 'default' } }: Manifest): boolean {
  return namespace !== 'default' && isPlatformNamespace(namespace);
}

/** Takes what a reader finds, or objects that the caller holds, and gives the state that preflight judges. */
export class StateBuilder extends SnapshotBuilder {
  readonly #nodes = new Map<string, Candidate>();
  readonly #pods = new Map<string, Resident | undefined>();
  readonly #workloads = new Map<string, Workload>();
  readonly #budgets = new Map<string, Budget>();
  #updates: OfferedUpdate[] = [];

  override object(object: unknown, source: string): void {
    super.object(object, source);
    try {
      this.#read(object as Manifest, source);
    } catch {
      this.unchecked(`${source}: a malformed ${(object as Partial<Manifest> | null)?.kind ?? 'object'}`);
    }
  }

  state({ live = false } = {}): ClusterState {
    return {
      live,
      snapshot: this.build(),
      nodes: [...this.#nodes.values()],
      pods: [...this.#pods.values()].filter((pod) => pod !== undefined),
      workloads: [...this.#workloads.values()],
      budgets: [...this.#budgets.values()],
      updates: this.#updates,
    };
  }

  #read(object: Manifest, source: string): void {
    const type = `${groupOf(object.apiVersion)}/${object.kind}`;
    const key = `${type} ${keyOf(object.metadata)}`;
    if (type === '/Node') this.#nodes.set(key, candidateOf(object, source));
    else if (type === '/Pod') this.#pods.set(key, residentOf(object));
    else if (type === 'policy/PodDisruptionBudget') this.#budgets.set(key, budgetOf(object, source));
    else if (type === 'config.openshift.io/ClusterVersion') this.#updates = updatesOf(object, source);
    else if (/^apps\/(Deployment|StatefulSet)$/.test(type) && isRequired(object)) {
      this.#workloads.set(key, workloadOf(object, source));
    }
  }
}
