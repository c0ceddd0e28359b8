import { randomUUID } from 'node:crypto';
import type { BareMetalHost } from '../../../api/baremetal.ts';
import type { PlatformStore, Records } from '../../local/store.ts';
import { consumerOf } from '../claims.ts';
import { specOf } from '../host-settings.ts';
import {
  type Credentials,
  DONE,
  failed,
  type Power,
  type Progress,
  type Provisioner,
  type Sighting,
} from '../provisioner.ts';
import { type Hold, holdsIn, SIMULATED_LOGIN } from './hosts.ts';

/** Begins the ID of a power request that a BMC made. Any other is that of `slipway fault`, which pulls the plug. */
const BY_BMC = 'bmc-';
const UNPLUGGED = 'the host has no power';

function isRight(credentials: Credentials | undefined): boolean {
  return credentials?.username === SIMULATED_LOGIN.username && credentials.password === SIMULATED_LOGIN.password;
}

/** Stands in for Ironic and the servers on the local platform. It contacts nothing, whatever a host's address says. */
export class SimulatedProvisioner implements Provisioner {
  readonly capacity = Infinity;
  readonly #store: PlatformStore;
  readonly #holds: Records<Hold>;
  /** The power of hosts on which no machine runs, by UID, until their status shows it. */
  readonly #switched = new Map<string | undefined, boolean>();

  constructor(store: PlatformStore) {
    this.#store = store;
    this.#holds = holdsIn(store);
  }

  /** The local machine that runs on the host. */
  async #machineOn(
    host: BareMetalHost,
  ): Promise<{ name: string; isOn: boolean; isBusy: boolean; isUnplugged: boolean } | undefined> {
    const name = consumerOf(host);
    const status = name === undefined ? undefined : await this.#store.status.get(name);
    if (name === undefined || !status) return undefined;
    const request = await this.#store.power.get(name);
    const isUnplugged = request?.action === 'power-off' && !request.id.startsWith(BY_BMC);
    return { name, isOn: status.state !== 'stopped', isBusy: request?.id !== status.request, isUnplugged };
  }

  async look(host: BareMetalHost, credentials: Credentials | undefined): Promise<Sighting> {
    const { uid = '' } = host.metadata;
    const machine = await this.#machineOn(host);
    if (this.#switched.get(uid) === host.status?.poweredOn) this.#switched.delete(uid);
    return {
      id: uid,
      registered: isRight(credentials),
      poweredOn: machine?.isOn ?? this.#switched.get(uid) ?? host.status?.poweredOn,
      erased: false,
    };
  }

  async register(host: BareMetalHost, credentials: Credentials): Promise<Progress> {
    if (isRight(credentials)) return DONE;
    return failed(`the simulated BMC refuses the login in Secret ${specOf(host).bmc?.credentialsName}`);
  }

  async inspect(host: BareMetalHost): Promise<Progress> {
    const { name } = host.metadata;
    if ((await this.#holds.get(name))?.released === false)
      return { state: 'working', detail: 'the simulated host has not booted its ramdisk' };
    const hardware = {
      hostname: name,
      nics: [{ name: 'eth0', mac: specOf(host).bootMACAddress, pxe: true }],
      systemVendor: { manufacturer: 'Slipway', productName: 'simulated' },
    };
    return { state: 'done', hardware };
  }

  async prepare(): Promise<Progress> {
    return DONE;
  }

  /** The provider boots the machine, once the host is provisioned. */
  async provision(): Promise<Progress> {
    return DONE;
  }

  async deprovision(host: BareMetalHost): Promise<Progress> {
    return this.power(host, 'hard off');
  }

  async power(host: BareMetalHost, wanted: Power): Promise<Progress> {
    const [machine, on] = [await this.#machineOn(host), wanted === 'on'];
    if (!machine) this.#switched.set(host.metadata.uid, on);
    if (!machine || (machine.isOn === on && !machine.isBusy)) return DONE;
    if (machine.isBusy) return { state: 'working' };
    if (machine.isUnplugged) return failed(UNPLUGGED);
    await this.#store.power.set(machine.name, { id: BY_BMC + randomUUID(), action: on ? 'power-on' : 'power-off' });
    return { state: 'working' };
  }

  async forget({ metadata }: BareMetalHost): Promise<Progress> {
    this.#switched.delete(metadata.uid);
    return DONE;
  }

  watch(listener: (name: string) => void, signal: AbortSignal): void {
    this.#holds.watch(listener, signal);
    this.#store.status.watch(listener, signal);
  }
}
