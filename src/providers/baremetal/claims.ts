// Which host a Machine has. The record is the host's consumerRef alone, and each write to it names the version that was
// read: of two Machines that race for a host one loses, and a kill leaves a host either claimed whole or not at all.
import type { BareMetalHost, HostImage } from '../../api/baremetal.ts';
import { HOST_ROLE, HostState, isIn, MASTER_ROLES } from '../../api/host-state.ts';
import type { Machine } from '../../api/machine.ts';
import { keyOf } from '../../api/meta.ts';
import { MACHINE_NAMESPACE as namespace } from '../../api/names.ts';
import { BareMetalHosts, Machines, Secrets } from '../../api/resources.ts';
import { roleOf } from '../../api/roles.ts';
import { unlessStatus } from '../../kube/api-error.ts';
import type { Client } from '../../kube/client.ts';
import { Informer } from '../../kube/informer.ts';
import { sameJson } from '../../kube/write-status.ts';
import type { Instance } from '../provider.ts';
import { specOf } from './host-settings.ts';

/** On a Machine: `namespace/name` of its host. */
export const HOST_OF_MACHINE = 'metal3.io/BareMetalHost';

/** What a Machine asks of a host, and puts on it. */
export interface Wish {
  readonly selects: (host: BareMetalHost) => boolean;
  /** Why an available host will not do all the same. */
  readonly objection?: (host: BareMetalHost) => string | undefined;
  readonly image: HostImage;
  readonly userData?: (host: BareMetalHost) => Promise<string>;
}

export function consumerRef(name: string): NonNullable<BareMetalHost['spec']>['consumerRef'] {
  return { apiVersion: Machines.apiVersion, kind: Machines.kind, namespace, name };
}

/** The name of the Machine that has claimed the host. */
export function consumerOf({ spec }: BareMetalHost): string | undefined {
  const ref = spec?.consumerRef;
  return ref?.kind === Machines.kind && (ref.namespace ?? namespace) === namespace ? ref.name : undefined;
}

const byConsumer = (host: BareMetalHost): (string | undefined)[] => [consumerOf(host)];

/** Whether the host has an image, or is to get one. Somebody may have set only its consumerRef, to reserve it. */
export function isAssigned(host: BareMetalHost): boolean {
  const { image, externallyProvisioned } = specOf(host);
  return Boolean(image?.url || externallyProvisioned);
}

export const WAITING_FOR_HOST: Instance = {
  state: 'starting',
  message: 'Waiting for a BareMetalHost to become available',
  addresses: [],
  identities: [],
  type: '',
};

export function onItsWay(host: BareMetalHost): Instance {
  const { errorMessage, provisioning } = host.status ?? {};
  const state = `BareMetalHost ${host.metadata.name} is ${provisioning?.state || 'new'}`;
  return { ...WAITING_FOR_HOST, message: errorMessage ? `${state}: ${errorMessage}` : state };
}

function suitsRole({ metadata }: BareMetalHost, machine: Machine): boolean {
  const role = metadata.labels?.[HOST_ROLE];
  return role === undefined || MASTER_ROLES.includes(role) === (roleOf(machine) === 'master');
}

/** Whether the host can be claimed now, is unclaimed and may become so, or neither. */
function prospectOf(host: BareMetalHost | undefined): 'free' | 'coming' | undefined {
  if (!host || host.metadata.deletionTimestamp || specOf(host).consumerRef || isAssigned(host)) return undefined;
  const { operationalStatus } = host.status ?? {};
  if (operationalStatus === 'detached' || isIn(host, HostState.unmanaged, HostState.provisioned)) return undefined;
  return isIn(host, HostState.available) && operationalStatus === 'OK' ? 'free' : 'coming';
}

const userDataOf = ({ metadata }: Machine): { namespace: string; name: string } => ({
  namespace,
  name: `${metadata.name}-user-data`,
});

export class HostClaims {
  readonly #client: Client;
  readonly #hosts: Informer<BareMetalHost>;
  /** By Machine, the host that it is claiming. If the answer is lost, that host is asked before another is tried. */
  readonly #claiming = new Map<string, string>();
  /** By Machine that has found no host, those that it would take. */
  readonly #waiting = new Map<string, Wish['selects']>();

  constructor(client: Client) {
    this.#client = client;
    this.#hosts = new Informer(client, BareMetalHosts, { namespace });
  }

  /** Until this is called, and while its watch is broken, every question goes to the API server. */
  watch(listener: (machine: string) => void, signal: AbortSignal): void {
    this.#hosts.subscribe((after, before) => {
      for (const host of [before, after]) {
        if (!host) continue;
        const consumer = consumerOf(host);
        if (consumer) listener(consumer);
        if (prospectOf(before) === prospectOf(after) && sameJson(before?.metadata.labels, after?.metadata.labels))
          continue;
        for (const [machine, selects] of this.#waiting) if (selects(host)) listener(machine);
      }
    });
    void this.#hosts.run(signal);
  }

  /** Takes in a host that the caller has just made. */
  assume(host: BareMetalHost): void {
    this.#hosts.assume(host);
  }

  get #isCurrent(): boolean {
    return this.#hosts.synced && this.#hosts.error === undefined;
  }

  async #all(): Promise<BareMetalHost[]> {
    return this.#isCurrent ? this.#hosts.list() : (await this.#client.list(BareMetalHosts, { namespace })).items;
  }

  async #reread(name: string): Promise<void> {
    const host = await this.#client.get(BareMetalHosts, { namespace, name });
    if (host) this.#hosts.assume(host);
  }

  async #held({ metadata: { name } }: Machine): Promise<BareMetalHost[]> {
    const claiming = this.#claiming.get(name);
    if (claiming) await this.#reread(claiming);
    if (this.#isCurrent) return this.#hosts.find(byConsumer, name);
    return (await this.#all()).filter((host) => consumerOf(host) === name);
  }

  /** Gives undefined if the host has changed or gone since it was read. */
  async #amend({ metadata }: BareMetalHost, spec: object): Promise<BareMetalHost | undefined> {
    const patch = { metadata: { resourceVersion: metadata.resourceVersion }, spec };
    const written = await unlessStatus([404, 409], this.#client.patch(BareMetalHosts, metadata, patch));
    if (written) return this.#hosts.assume(written);
    await this.#reread(metadata.name);
    return undefined;
  }

  /** The Machine's host, which is then also named on the Machine. */
  async hostOf(machine: Machine): Promise<BareMetalHost | undefined> {
    const held = await this.#held(machine);
    const host = held.find(isAssigned) ?? held[0];
    if (host && machine.metadata.annotations?.[HOST_OF_MACHINE] !== keyOf(host.metadata)) {
      const patch = { metadata: { annotations: { [HOST_OF_MACHINE]: keyOf(host.metadata) } } };
      await unlessStatus(404, this.#client.patch(Machines, machine.metadata, patch));
    }
    return host;
  }

  /** Gives the Machine's host, or undefined while it has to wait for one. It throws if none is in sight. */
  async claim(machine: Machine, wish: Wish): Promise<BareMetalHost | undefined> {
    const { name } = machine.metadata;
    const selects = (host: BareMetalHost): boolean => suitsRole(host, machine) && wish.selects(host);
    this.#waiting.set(name, selects);
    for (let tries = 0; tries < 20; tries++) {
      const reserved = await this.hostOf(machine);
      if (reserved && isAssigned(reserved)) {
        this.#forget(name);
        return reserved;
      }
      const selected = (await this.#all()).filter(selects);
      const host = reserved ?? this.#pick(name, selected, wish);
      if (!host) return this.#refuseHopeless(machine, selected, wish).then(() => undefined);
      this.#claiming.set(name, host.metadata.name);
      await this.#assign(host, machine, wish);
      this.#claiming.delete(name);
    }
    throw new Error('the BareMetalHosts keep changing, so none could be claimed');
  }

  #pick(machine: string, selected: readonly BareMetalHost[], { objection }: Wish): BareMetalHost | undefined {
    const own = this.#claiming.get(machine);
    this.#claiming.delete(machine);
    const taken = new Set(this.#claiming.values());
    const free = selected.filter(
      (host) => prospectOf(host) === 'free' && !taken.has(host.metadata.name) && !objection?.(host),
    );
    // A host without a role is kept for last, since any pool can use it.
    const hasRole = ({ metadata }: BareMetalHost): boolean => metadata.labels?.[HOST_ROLE] !== undefined;
    return free.find(({ metadata }) => metadata.name === own) ?? free.find(hasRole) ?? free[0];
  }

  async #assign(host: BareMetalHost, machine: Machine, { image, userData }: Wish): Promise<void> {
    const secret = userDataOf(machine);
    if (userData)
      await this.#client.apply(Secrets, { metadata: secret, stringData: { userData: await userData(host) } });
    const consumer = consumerRef(machine.metadata.name);
    await this.#amend(host, { consumerRef: consumer, image, userData: userData && secret, online: true });
  }

  async #refuseHopeless(machine: Machine, selected: readonly BareMetalHost[], { objection }: Wish): Promise<void> {
    const objectionTo = (host: BareMetalHost): string | undefined =>
      prospectOf(host) === 'free' ? objection?.(host) : undefined;
    if (selected.some((host) => prospectOf(host) && !objectionTo(host))) return;
    const { items } = await this.#client.list(Machines, { namespace });
    const leaving = items.filter(({ metadata }) => metadata.deletionTimestamp).map(({ metadata }) => metadata.name);
    if (selected.some((host) => leaving.includes(consumerOf(host) ?? ''))) return;
    const objections = selected.flatMap((host) =>
      objectionTo(host) ? `${host.metadata.name} ${objectionTo(host)}` : [],
    );
    throw new Error(
      [`No available BareMetalHost found for a ${roleOf(machine)}`, ...objections.slice(0, 5)].join('; '),
    );
  }

  #forget(machine: string): void {
    this.#claiming.delete(machine);
    this.#waiting.delete(machine);
  }

  /** Has the Machine's host erased and powered off, then frees it. Says whether that is done. */
  async release(machine: Machine): Promise<boolean> {
    const held = await this.#held(machine);
    this.#forget(machine.metadata.name);
    const freed = await Promise.all(held.map((host) => this.#free(host)));
    if (freed.includes(false)) return false;
    await this.#client.delete(Secrets, userDataOf(machine));
    return true;
  }

  async #free(claimed: BareMetalHost): Promise<boolean> {
    const { image, userData, online } = specOf(claimed);
    const isBare = !image && !userData && !online;
    const host = isBare ? claimed : await this.#amend(claimed, { image: null, userData: null, online: false });
    return host !== undefined && isLetGo(host) && (await this.#amend(host, { consumerRef: null })) !== undefined;
  }
}

/** A host whose image is not ours to erase is only powered off, and nothing at all is done to a detached one. */
function isLetGo(host: BareMetalHost): boolean {
  const { operationalStatus, provisioning, poweredOn } = host.status ?? {};
  if (operationalStatus === 'detached') return true;
  if (isIn(host, HostState.provisioning, HostState.deprovisioning)) return false;
  return isIn(host, HostState.provisioned, HostState.external) ? !provisioning?.image && !poweredOn : true;
}
