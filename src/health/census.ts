// Which machines are asked for, and how far each has got on the way to a Ready Node.
import { NODE_LEASE_NAMESPACE } from '../api/names.ts';
import { groupBy } from '../system/group-by.ts';
import { holds, type Impact } from './finding.ts';
import type { Situation } from './situation.ts';
import type { CsrFact, MachineFact, NodeFact, Role } from './snapshot.ts';

export type Step =
  | 'deleting'
  | 'failed'
  | 'boot-failed'
  | 'powered-off'
  | 'no-instance'
  | 'never-asked'
  | 'csr-pending'
  | 'no-node'
  | 'no-link'
  | 'node-gone'
  | 'linked';

export interface Placement {
  readonly machine: MachineFact;
  readonly step: Step;
  readonly node?: NodeFact;
  readonly csrs: readonly CsrFact[];
}

export type NodeTrouble = 'not-ready' | 'silent' | 'not-serving';

export interface Headcount {
  readonly ready: number;
  /** Machines and Nodes of the role that exist, in any state. */
  readonly present: number;
  readonly wanted?: number;
  readonly askedBy?: 'option' | 'sets' | 'install-config';
}

const POWERED_OFF = /^(stopped|shutoff|poweredoff|deallocated|terminated)$/i;

/** A host is the same under its short and its full name. An IP address is left whole. */
function hostKey(name: string): string {
  return /^[\d.]+$/.test(name) ? name : (name.toLowerCase().split('.', 1)[0] ?? name);
}

function stepWithoutNode(machine: MachineFact, csrs: readonly CsrFact[]): Step {
  const requests = csrs.filter(({ use }) => use === 'client');
  if (requests.some(({ state }) => state === 'issued')) return 'no-node';
  if (requests.some(({ state }) => state !== 'denied')) return 'csr-pending';
  return machine.phase === 'Provisioned' ? 'never-asked' : 'no-instance';
}

function faultOf(machine: MachineFact): Step | undefined {
  if (machine.deleted || machine.phase === 'Deleting') return 'deleting';
  if (machine.phase === 'Failed') return 'failed';
  if (machine.instanceState === 'error' || machine.conditions.InstanceReady?.reason === 'BootFailed') {
    return 'boot-failed';
  }
  // Some clouds make an instance switched off and start it afterwards.
  return machine.phase !== 'Provisioning' && POWERED_OFF.test(machine.instanceState ?? '') ? 'powered-off' : undefined;
}

export class Census {
  readonly placements: readonly Placement[];
  readonly troubles = new Map<NodeFact, NodeTrouble>();
  readonly placementOf = new Map<NodeFact, Placement>();
  readonly masters: Headcount;
  readonly workers: Headcount;
  readonly #situation: Situation;

  constructor(situation: Situation) {
    this.#situation = situation;
    this.#findTroubles();
    this.placements = this.#placeMachines();
    for (const placement of this.placements) if (placement.node) this.placementOf.set(placement.node, placement);
    this.masters = this.#count('master');
    this.workers = this.#count('worker');
  }

  isReady({ step, node }: Placement): boolean {
    return step === 'linked' && !(node && this.troubles.has(node));
  }

  get short(): boolean {
    return [this.masters, this.workers].some(({ ready, wanted = 0 }) => ready < wanted);
  }

  /** What the lack of these machines explains. The platform's own pods need two workers, and no more. */
  lossOf(lost: readonly { role?: Role }[]): Impact[] {
    const impacts: Impact[] = ['machines'];
    if (lost.some(({ role }) => role === 'master')) impacts.push('master');
    if (lost.some(({ role }) => role !== 'master') && this.workers.ready < 2)
      impacts.push('workers', 'missing-workers');
    return impacts;
  }

  #findTroubles(): void {
    const { snapshot, options } = this.#situation;
    const { since } = options;
    const heard = snapshot.leases.filter(
      ({ namespace, renewed }) => namespace === NODE_LEASE_NAMESPACE && renewed > (since ?? 0),
    );
    const back = new Set(heard.map(({ name }) => name));
    for (const node of snapshot.nodes) {
      if ((node.whole || node.conditions.Ready) && !holds(node, 'Ready')) this.troubles.set(node, 'not-ready');
      else if (since !== undefined && !back.has(node.name)) this.troubles.set(node, 'silent');
      else if (node.bootedAs && node.serving === false) this.troubles.set(node, 'not-serving');
    }
  }

  #placeMachines(): Placement[] {
    const { nodes, machines, csrs, listed, platform } = this.#situation.snapshot;
    // On OpenShift's platform None, any Machines are leftovers that nothing acts on.
    if (platform === 'None' && !this.#situation.ours) return [];
    const byName = new Map(nodes.map((node) => [node.name, node]));
    const linked = new Set(machines.map(({ node }) => node));
    const unlinked = new Map<string | undefined, NodeFact>();
    for (const node of nodes.filter(({ name }) => !linked.has(name))) {
      for (const key of [hostKey(node.name), node.providerID, ...(node.addresses ?? [])])
        if (key) unlinked.set(key, node);
    }
    const requests = groupBy(csrs, ({ node }) => node && hostKey(node));
    const unplaced = this.#nodesWithoutMachines();

    return machines.map((machine): Placement => {
      const keys = [...new Set([machine.name, ...(machine.addresses ?? [])].map(hostKey))];
      const node = machine.node
        ? byName.get(machine.node)
        : [machine.providerID, ...keys].map((key) => unlinked.get(key)).find(Boolean);
      const own = keys.flatMap((key) => requests.get(key) ?? []);
      const at = (step: Step): Placement => ({ machine, step, node, csrs: own });
      const fault = faultOf(machine);
      if (fault) return at(fault);
      if (machine.node && !node && listed.has('Node')) return at('node-gone');
      if (machine.whole ? machine.node && machine.phase === 'Running' : (machine.phase ?? 'Running') === 'Running') {
        return at('linked');
      }
      const refusedLink = /^(AmbiguousNode|ProviderIDMismatch)$/.test(machine.conditions.NodeLinked?.reason ?? '');
      if (node || refusedLink || (machine.phase === 'Provisioned' && unplaced.has(machine.role))) return at('no-link');
      return at(stepWithoutNode(machine, own));
    });
  }

  /** Tables do not say which Node is whose. But in a role with as many Nodes as Machines, each Machine has one. */
  #nodesWithoutMachines(): Set<Role | undefined> {
    const { nodes, machines } = this.#situation.snapshot;
    const size = (facts: readonly { role?: Role; whole?: boolean }[], wanted: Role): number =>
      facts.filter(({ role, whole }) => role === wanted && !whole).length;
    const roles: Role[] = ['master', 'worker'];
    return new Set(roles.filter((role) => size(nodes, role) > 0 && size(nodes, role) === size(machines, role)));
  }

  #wanted(role: Role, machines: number): Pick<Headcount, 'wanted' | 'askedBy'> {
    const { snapshot, options } = this.#situation;
    const { machineSets, controlPlaneReplicas, installConfig, platform } = snapshot;
    const key = role === 'master' ? 'masters' : 'workers';
    const inSets = machineSets.length > 0 ? machineSets.reduce((sum, { desired = 0 }) => sum + desired, 0) : undefined;
    const bySets = role === 'master' ? controlPlaneReplicas : inSets;
    if (options[key] !== undefined) return { wanted: options[key], askedBy: 'option' };
    if (bySets !== undefined && platform !== 'None') return { wanted: bySets, askedBy: 'sets' };
    if (installConfig) return { wanted: installConfig[key], askedBy: 'install-config' };
    return machines > 0 ? { wanted: machines } : {};
  }

  #count(role: Role): Headcount {
    const { snapshot, ours } = this.#situation;
    const placed = this.placements.filter(
      ({ machine, step }) => (machine.role ?? 'worker') === role && step !== 'deleting',
    );
    const asked = this.#wanted(role, placed.length);
    // A Node that no Machine accounts for counts only where hosts may be added by hand.
    const byMachinesOnly =
      placed.some(({ machine }) => !machine.whole) ||
      (ours && snapshot.listed.has('Machine') && (snapshot.platform !== 'None' || placed.length > 0)) ||
      (asked.askedBy === 'sets' && placed.length > 0);
    const byHand = byMachinesOnly
      ? []
      : snapshot.nodes.filter((node) => node.role === role && !this.placementOf.has(node));
    return {
      ...asked,
      present: placed.length + byHand.length,
      ready:
        placed.filter((one) => this.isReady(one)).length + byHand.filter((node) => !this.troubles.has(node)).length,
    };
  }
}
