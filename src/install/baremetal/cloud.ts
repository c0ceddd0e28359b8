import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import pMap from 'p-map';
import type { BareMetalHost, HostStatus } from '../../api/baremetal.ts';
import { HostAnnotation, HostState, isIn, stateOf } from '../../api/host-state.ts';
import type { Machine } from '../../api/machine.ts';
import { type Manifest, manifestOf } from '../../api/meta.ts';
import { MACHINE_NAMESPACE as namespace } from '../../api/names.ts';
import { Secrets } from '../../api/resources.ts';
import { consumerRef } from '../../providers/baremetal/claims.ts';
import { cleared, resume } from '../../providers/baremetal/host-status.ts';
import { IronicClient } from '../../providers/baremetal/ironic/client.ts';
import { IronicProvisioner } from '../../providers/baremetal/ironic/provisioner.ts';
import { ironicSecret } from '../../providers/baremetal/ironic/secret.ts';
import { bmcSecret, type HostEntry, hostManifest } from '../../providers/baremetal/manifests.ts';
import { instanceOf, objectionTo, PROVIDER_SPEC_KIND } from '../../providers/baremetal/provider.ts';
import type { Instance } from '../../providers/provider.ts';
import { HOUR } from '../../system/duration.ts';
import { Exit, SlipwayError } from '../../system/errors.ts';
import { readJson, writeJson } from '../../system/files.ts';
import type { Cloud, CloudContext } from '../cloud/cloud.ts';
import type { BareMetalSecrets, BareMetalSettings } from '../config/baremetal.ts';
import { masterMachine } from '../manifests.ts';
import { type Drive, driveHost } from './drive-host.ts';
import { hostFile } from './simulated.ts';
import { retireHosts } from './teardown.ts';

type Context = CloudContext<BareMetalSettings, BareMetalSecrets>;

const CORRECT = 'Correct it in install-config.yaml or on the host, and run the same command again.';

function refuseHosts(faults: readonly (readonly [host: string, fault: string | undefined])[]): void {
  const lines = faults.flatMap(([host, fault]) => (fault ? `BareMetalHost ${host}: ${fault}` : []));
  if (lines.length > 0)
    throw new SlipwayError('HostError', lines.join('\n'), { exit: Exit.infrastructure, remedy: CORRECT });
}

function errorOf({ metadata, status }: BareMetalHost): [string, string | undefined] {
  return [metadata.name, status?.errorType && `${status.errorType}: ${status.errorMessage}`];
}

class BareMetalCloud implements Cloud {
  readonly timeout = HOUR;
  readonly type = 'BareMetal';
  readonly #context: Context;
  readonly #ironic: IronicProvisioner;
  /** The first master's host, whose status lies in a file until the cluster has it. */
  readonly #first: HostEntry;
  readonly #statusFile: string;

  constructor(context: Context) {
    const { dir, record, secrets, signal } = context;
    const first = secrets.hosts.find(({ name }) => name === record.plan.masters.hosts[0]);
    if (!first) throw new Error('the install-config names no host for the first master');
    this.#context = context;
    this.#ironic = new IronicProvisioner(new IronicClient(secrets.ironic, signal), record.infraID);
    this.#first = first;
    this.#statusFile = join(dir.state, 'first-host.json');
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
    const others = this.#context.secrets.hosts.filter((entry) => entry !== this.#first);
    return others.map((entry) => [hostFile(entry), hostManifest(entry)]);
  }

  /** Once the first master is provisioned, the hosts are the cluster's to manage. */
  async #isFounded(): Promise<boolean> {
    return isIn({ status: await readJson<HostStatus>(this.#statusFile) }, HostState.provisioned);
  }

  async check(): Promise<void> {
    if (await this.#isFounded()) return;
    const check = async (entry: HostEntry): Promise<[string, string | undefined]> => [
      entry.name,
      await this.#ironic.obstacleTo(hostManifest(entry)),
    ];
    refuseHosts(await pMap(this.#context.secrets.hosts, check, { concurrency: 8 }));
  }

  #drive(host: BareMetalHost, drive: Pick<Drive, 'secrets' | 'isThere' | 'store'>): Promise<BareMetalHost> {
    return driveHost(host, { ...drive, provisioner: this.#ironic, signal: this.#context.signal });
  }

  /** Every BMC is tried now, so that a wrong password does not wait for the first master to be installed. */
  async prepare(): Promise<string> {
    const { secrets, record, log } = this.#context;
    if (!(await this.#isFounded())) {
      log.info(`Trying the BMCs of ${secrets.hosts.length} host(s) through Ironic at ${secrets.ironic.url}`);
      const isThere = (host: BareMetalHost): boolean => !isIn(host, '', HostState.registering);
      const register = async (entry: HostEntry): Promise<[string, string | undefined]> => {
        const [name, error] = errorOf(await this.#drive(hostManifest(entry), { secrets: [bmcSecret(entry)], isThere }));
        // A BMC that is not there takes a minute to say so, which the others' errors need not wait for.
        if (error) log.warn(`BareMetalHost ${name} has a ${error}`);
        return [name, error];
      };
      // Ironic takes no new settings for a host that it is at work on.
      const idle = secrets.hosts.filter((entry) => entry !== this.#first || !existsSync(this.#statusFile));
      refuseHosts(await pMap(idle, register, { concurrency: this.#ironic.capacity }));
    }
    return record.plan.apiVIP ?? '';
  }

  async found(machine: Machine, userData: (hostname: string) => string): Promise<Instance> {
    const { settings, record, log } = this.#context;
    const { name } = this.#first;
    const secret = { namespace, name: `${machine.metadata.name}-user-data` };
    const secrets = [bmcSecret(this.#first), manifestOf(Secrets, secret, { stringData: { userData: userData(name) } })];
    let state = '';
    const store = async (status: HostStatus): Promise<void> => {
      await writeJson(this.#statusFile, status);
      if (state !== stateOf({ status })) log.info(`BareMetalHost ${name} is ${stateOf({ status })}`);
      state = stateOf({ status });
    };
    const reach = async (host: BareMetalHost, ...states: string[]): Promise<BareMetalHost> => {
      const reached = await this.#drive(host, { secrets, store, isThere: (now) => isIn(now, ...states) });
      refuseHosts([errorOf(reached)]);
      return reached;
    };

    const saved = await readJson<HostStatus>(this.#statusFile);
    const status = saved?.errorType ? resume(cleared({ ...saved, provisioningFailCount: 0 }), Date.now()) : saved;
    const { available, provisioning, provisioned } = HostState;
    const inspected = await reach({ ...hostManifest(this.#first), status }, available, provisioning, provisioned);
    const { machineNetworks } = record.plan.networking;
    const objection = objectionTo(inspected, machineNetworks);
    // What was found is of no use, so the next run inspects it again.
    if (objection) await rm(this.#statusFile);
    refuseHosts([[name, objection && `it ${objection}`]]);
    const assigned = hostManifest({ ...this.#first, image: settings.image, userData: secret });
    return instanceOf(await reach({ ...assigned, status: inspected.status }, provisioned), machineNetworks);
  }

  /** The first host is handed over with its status, and only by the first install: it may serve another Machine later. */
  async handOver(): Promise<Manifest[]> {
    const { settings, secrets, record } = this.#context;
    const access = [ironicSecret({ ...secrets.ironic, owner: record.infraID }), ...secrets.hosts.map(bmcSecret)];
    if (Object.keys(record.applied).length > 0) return access;
    const consumer = consumerRef(masterMachine(record, 0).metadata.name);
    const host = hostManifest({ ...this.#first, image: settings.image, consumerRef: consumer });
    const annotations = { [HostAnnotation.status]: JSON.stringify(await readJson(this.#statusFile)) };
    return [...access, { ...host, metadata: { ...host.metadata, annotations } }];
  }

  destroy(): Promise<void> {
    return retireHosts(this.#ironic, this.#context);
  }
}

export function bareMetalCloud(context: Context): Cloud {
  return new BareMetalCloud(context);
}
