import { randomUUID } from 'node:crypto';
import type { Machine } from '../../api/machine.ts';
import { Label } from '../../api/names.ts';
import { MASTER_TAINT, roleOf } from '../../api/roles.ts';
import { type ControlPlaneConfig, masterConfig } from '../../node/control-plane-config.ts';
import type { JoinConfig } from '../../node/join-config.ts';
import { type Instance, InvalidConfiguration, type Provider } from '../provider.ts';
import { addressesOn, hostNumbers, identify, interfacesOf, masterAddresses, providerIdOf } from './addressing.ts';
import type { LocalInstance, LocalPlatform } from './driver.ts';
import { DiskPath } from './real/boot-plan.ts';
import { readSpec } from './spec.ts';
import { PlatformStore } from './store.ts';

/** Makes machines on the local platform, by writing their records for its daemon to boot. */
export class LocalProvider implements Provider {
  readonly #store: PlatformStore;
  readonly #instances = new Map<string, LocalInstance>();
  /** Addresses and host names in use, by instances that exist or are being made. */
  readonly #claims = new Set<string | number>();
  readonly #faults = new Map<string, string[]>();

  private constructor(store: PlatformStore) {
    this.#store = store;
  }

  /** Only one process at a time may use the provider: the installer for the first master, then the leading operator. */
  static async open(store: PlatformStore): Promise<LocalProvider> {
    const provider = new LocalProvider(store);
    for (const instance of await store.instances.all()) provider.#remember(instance);
    for (const name of await store.faults.names()) provider.#faults.set(name, (await store.faults.get(name)) ?? []);
    return provider;
  }

  async find({ metadata: { name } }: Machine): Promise<Instance | undefined> {
    const instance = this.#instances.get(name);
    if (!instance) return undefined;
    const { state = 'running', message } = (await this.#store.status.get(name)) ?? {};
    return { ...identify(instance), state, message, type: instance.type };
  }

  /** `hostname` is that of the simulated bare-metal host on which it boots, if any. */
  async create(machine: Machine, joinToken: () => Promise<string>, hostname?: string): Promise<Instance> {
    const existing = await this.find(machine);
    if (existing) return existing;
    const settings = await this.#store.settings();
    const platform = { ...settings, release: (await this.#store.updatedVersion()) ?? settings.release };
    const bare = this.#place(machine, platform, await this.#faultFor(machine, platform), hostname);
    try {
      const masters = masterAddresses([...this.#instances.values()]);
      const userData =
        bare.fault === 'never-joins'
          ? undefined
          : { ...joinConfig(bare, machine, platform, await joinToken()), masters };
      const isRealMaster = platform.nodes === 'real' && roleOf(machine) === 'master';
      const instance = { ...bare, userData, controlPlane: isRealMaster ? controlPlane(bare, platform) : undefined };
      await this.#store.instances.set(instance.name, instance);
      this.#remember(instance);
      return { ...identify(instance), state: 'running', type: instance.type };
    } catch (error) {
      this.#release(bare);
      throw error;
    }
  }

  async delete({ metadata: { name } }: Machine): Promise<boolean> {
    await this.#store.instances.delete(name);
    if (await this.#store.status.get(name)) return false;
    const instance = this.#instances.get(name);
    if (instance) this.#release(instance);
    this.#instances.delete(name);
    return true;
  }

  watch(listener: (machine: string) => void, signal: AbortSignal): void {
    this.#store.status.watch(listener, signal);
  }

  /** Picks the instance's addresses and name, and claims them before anything is awaited. */
  #place(machine: Machine, platform: LocalPlatform, fault: string | undefined, given?: string): LocalInstance {
    const { additionalNetworks = 0, instanceType = platform.nodes } = readSpec(machine);
    const { name } = machine.metadata;
    const names = given ? [given] : [...(platform.hostNames[roleOf(machine)] ?? []), name];
    const hostname = names.find((host) => !this.#claims.has(host));
    if (hostname === undefined || hostname.length > 63) {
      throw new InvalidConfiguration(`${name} cannot be a host's name: it is taken, or longer than 63 characters`);
    }
    const { machineNetworks } = platform.networks;
    for (const number of hostNumbers(machineNetworks)) {
      if (this.#claims.has(number)) continue;
      this.#claims.add(number).add(hostname);
      const interfaces = interfacesOf(
        number,
        machineNetworks,
        Math.max(additionalNetworks, fault === 'wrong-address' ? 1 : 0),
      );
      return { name, id: randomUUID(), number, type: instanceType, hostname, interfaces, fault };
    }
    throw new Error(`the machine network ${machineNetworks.join(', ')} has no free address`);
  }

  /** A counted fault goes to the first machines of its pool and is then spent, so that their replacements work. */
  async #faultFor(machine: Machine, platform: LocalPlatform): Promise<string | undefined> {
    const { fault } = readSpec(machine);
    if (fault) return fault;
    const planned = platform.faults.filter(({ pool }) => pool === roleOf(machine));
    for (const kind of ['never-joins', 'wrong-address']) {
      const count = planned.reduce((sum, entry) => sum + (entry.kind === kind ? (entry.count ?? Infinity) : 0), 0);
      if (count === Infinity) return kind;
      const ledger = `${roleOf(machine)}-${kind}`;
      const given = this.#faults.get(ledger) ?? [];
      if (given.includes(machine.metadata.name)) return kind;
      if (given.length >= count) continue;
      const next = [...given, machine.metadata.name];
      this.#faults.set(ledger, next);
      await this.#store.faults.set(ledger, next);
      return kind;
    }
    return undefined;
  }

  #remember(instance: LocalInstance): void {
    this.#instances.set(instance.name, instance);
    this.#claims.add(instance.number).add(instance.hostname);
  }

  #release({ number, hostname }: LocalInstance): void {
    this.#claims.delete(number);
    this.#claims.delete(hostname);
  }
}

function controlPlane({ interfaces }: LocalInstance, { apiNames, networks }: LocalPlatform): ControlPlaneConfig {
  const [address = ''] = addressesOn(interfaces, 0);
  return masterConfig({
    address,
    apiNames,
    networks,
    backupDir: new PlatformStore(DiskPath.platform).backups,
    operatorArgs: [`--platform=${DiskPath.platform}`],
  });
}

function joinConfig(instance: LocalInstance, machine: Machine, platform: LocalPlatform, token: string): JoinConfig {
  const { release, server, ca, networks, nodes } = platform;
  return {
    nodeName: instance.hostname,
    release,
    server,
    ca,
    token,
    providerID: providerIdOf(instance),
    nodeIPs: addressesOn(instance.interfaces, 0),
    labels: { [Label.nodeKind]: nodes },
    // Registered with the Node, so that no pod slips in before the controllers have seen it.
    taints: [...(machine.spec?.taints ?? []), ...(roleOf(machine) === 'master' ? [MASTER_TAINT] : [])],
    networks,
  };
}
