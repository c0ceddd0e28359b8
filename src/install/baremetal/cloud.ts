import pMap from 'p-map';
import type { BareMetalHost, HostStatus } from '../../api/baremetal.ts';
import { HostAnnotation, HostState, isIn, stateOf } from '../../api/host-state.ts';
import type { Machine } from '../../api/machine.ts';
import { type Manifest, manifestOf } from '../../api/meta.ts';
import { MACHINE_NAMESPACE as namespace } from '../../api/names.ts';
import { Secrets } from '../../api/resources.ts';
import { consumerRef } from '../../providers/baremetal/claims.ts';
import { IronicClient } from '../../providers/baremetal/ironic/client.ts';
import { IronicProvisioner } from '../../providers/baremetal/ironic/provisioner.ts';
import { ironicSecret } from '../../providers/baremetal/ironic/secret.ts';
import { bmcSecret, type HostEntry, hostManifest } from '../../providers/baremetal/manifests.ts';
import { instanceOf, objectionTo, PROVIDER_SPEC_KIND } from '../../providers/baremetal/provider.ts';
import type { Instance } from '../../providers/provider.ts';
import { HOUR } from '../../system/duration.ts';
import { Exit, SlipwayError } from '../../system/errors.ts';
import type { Cloud, CloudContext } from '../cloud/cloud.ts';
import type { BareMetalSecrets, BareMetalSettings } from '../config/baremetal.ts';
import { masterMachine } from '../manifests.ts';
import { type Drive, driveHost } from './drive-host.ts';
import { FirstHost } from './first-host.ts';
import { hostFile } from './simulated.ts';
import { retireHosts } from './teardown.ts';

type Context = CloudContext<BareMetalSettings, BareMetalSecrets>;

const CORRECT = 'Correct it in install-config.yaml or on the host, and run the same command again.';

type Fault = readonly [host: string, fault: string | undefined];

function refuseHosts(faults: readonly Fault[]): void {
  const lines = faults.flatMap(([host, fault]) => (fault ? `BareMetalHost ${host}: ${fault}` : []));
  if (lines.length > 0)
    throw new SlipwayError('HostError', lines.join('\n'), { exit: Exit.infrastructure, remedy: CORRECT });
}

function errorOf({ metadata, status }: BareMetalHost): Fault {
  return [metadata.name, status?.errorType && `${status.errorType}: ${status.errorMessage}`];
}

class BareMetalCloud implements Cloud {
  readonly timeout = HOUR;
  readonly type = 'BareMetal';
  readonly #context: Context;
  readonly #ironic: IronicProvisioner;
  readonly #first: FirstHost;

  constructor(context: Context) {
    const { dir, record, secrets, signal } = context;
    const first = secrets.hosts.find(({ name }) => name === record.plan.masters.hosts[0]);
    if (!first) throw new Error('the install-config names no host for the first master');
    this.#context = context;
    this.#ironic = new IronicProvisioner(new IronicClient(secrets.ironic, signal), record.infraID);
    this.#first = new FirstHost(dir, first);
  }

  providerSpec(): Record<string, unknown> {
    const { settings, record } = this.#context;
    const { machineNetworks } = record.plan.networking;
    return {
      apiVersion: 'baremetal.cluster.k8s.io/v1alpha1',
      kind: PROVIDER_SPEC_KIND,
      image: settings.image,
      machineNetworks,
    };
  }

  manifests(): [string, Manifest][] {
    const others = this.#context.secrets.hosts.filter((entry) => entry !== this.#first.entry);
    return others.map((entry) => [hostFile(entry), hostManifest(entry)]);
  }

  async check(): Promise<void> {
    const first = this.#first;
    if (await first.isProvisioned()) {
      const why =
        "is the cluster's now, so only its login can change in the config; put the rest back, and use oc edit bmh";
      return refuseHosts([[first.entry.name, (await first.isChanged()) ? `it ${why}` : undefined]]);
    }
    const check = async (entry: HostEntry): Promise<Fault> => [
      entry.name,
      await this.#ironic.obstacleTo(hostManifest(entry)),
    ];
    refuseHosts(await pMap(this.#context.secrets.hosts, check, { concurrency: 8 }));
  }

  #drive(host: BareMetalHost, drive: Pick<Drive, 'secrets' | 'isThere' | 'store'>): Promise<BareMetalHost> {
    return driveHost(host, { ...drive, provisioner: this.#ironic, signal: this.#context.signal });
  }

  async prepare(): Promise<string> {
    if (!(await this.#first.isProvisioned())) await this.#tryBmcs();
    return this.#context.record.plan.apiVIP ?? '';
  }

  /** A wrong password should not have to wait for the first master to be installed. */
  async #tryBmcs(): Promise<void> {
    const { secrets, log } = this.#context;
    const concurrency = this.#ironic.capacity;
    const isBegun = (await this.#first.status()) !== undefined;
    // Ironic takes no new settings for a host that it is at work on.
    const idle = secrets.hosts.filter((entry) => entry !== this.#first.entry || !isBegun);
    log.info(`Trying the BMCs of ${idle.length} host(s) through Ironic at ${secrets.ironic.url}`);
    // An earlier run's nodes may hold MAC addresses that the config has since given to other hosts.
    const stale = (await this.#ironic.nodes()).filter(({ extra }) => !extra.slipway_booted);
    await pMap(stale, (node) => this.#ironic.remove(node), { concurrency });

    const isThere = (host: BareMetalHost): boolean => !isIn(host, '', HostState.registering);
    const register = async (entry: HostEntry): Promise<Fault> => {
      const [name, error] = errorOf(await this.#drive(hostManifest(entry), { secrets: [bmcSecret(entry)], isThere }));
      // A BMC that is not there takes a minute to say so, which the others' errors need not wait for.
      if (error) log.warn(`BareMetalHost ${name} has a ${error}`);
      return [name, error];
    };
    refuseHosts(await pMap(idle, register, { concurrency }));
  }

  async found(machine: Machine, userData: (hostname: string) => string): Promise<Instance> {
    const { settings, record, log } = this.#context;
    const { entry } = this.#first;
    const { name } = entry;
    const secret = { namespace, name: `${machine.metadata.name}-user-data` };
    const secrets = [bmcSecret(entry), manifestOf(Secrets, secret, { stringData: { userData: userData(name) } })];
    let state = '';
    const store = async (status: HostStatus): Promise<void> => {
      await this.#first.save(status);
      if (state !== stateOf({ status })) log.info(`BareMetalHost ${name} is ${stateOf({ status })}`);
      state = stateOf({ status });
    };
    const reach = async (host: BareMetalHost, ...states: string[]): Promise<BareMetalHost> => {
      const reached = await this.#drive(host, { secrets, store, isThere: (now) => isIn(now, ...states) });
      refuseHosts([errorOf(reached)]);
      return reached;
    };

    const status = await this.#first.status();
    const { available, provisioning, provisioned } = HostState;
    const inspected = await reach({ ...hostManifest(entry), status }, available, provisioning, provisioned);
    const { machineNetworks } = record.plan.networking;
    const objection = objectionTo(inspected, machineNetworks);
    // What was found is of no use, so the next run inspects it again.
    if (objection) await this.#first.forget();
    refuseHosts([[name, objection && `it ${objection}`]]);
    const assigned = hostManifest({ ...entry, image: settings.image, userData: secret });
    return instanceOf(await reach({ ...assigned, status: inspected.status }, provisioned), machineNetworks);
  }

  /** Only the first install hands the first host over, with its status: it may serve another Machine later. */
  async handOver(): Promise<Manifest[]> {
    const { settings, secrets, record } = this.#context;
    const access = [ironicSecret({ ...secrets.ironic, owner: record.infraID }), ...secrets.hosts.map(bmcSecret)];
    if (Object.keys(record.applied).length > 0) return access;
    const consumer = consumerRef(masterMachine(record, 0).metadata.name);
    const host = hostManifest({ ...this.#first.entry, image: settings.image, consumerRef: consumer });
    const annotations = { [HostAnnotation.status]: JSON.stringify(await this.#first.status()) };
    return [...access, { ...host, metadata: { ...host.metadata, annotations } }];
  }

  destroy(): Promise<void> {
    return retireHosts(this.#ironic, this.#context);
  }
}

export function bareMetalCloud(context: Context): Cloud {
  return new BareMetalCloud(context);
}
