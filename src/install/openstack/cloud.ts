import { join } from 'node:path';
import type { Machine } from '../../api/machine.ts';
import type { Manifest } from '../../api/meta.ts';
import type { Credentials } from '../../providers/openstack/credentials.ts';
import { MachineServers } from '../../providers/openstack/servers.ts';
import { Session } from '../../providers/openstack/session.ts';
import { CLOUD_NAME, type Project, requireProject, type Site, siteObjects } from '../../providers/openstack/site.ts';
import type { Instance } from '../../providers/provider.ts';
import { MINUTE } from '../../system/duration.ts';
import { readJson, writeJson } from '../../system/files.ts';
import type { Cloud, CloudContext } from '../cloud/cloud.ts';
import { CONFIG_FILE } from '../config/default-config.ts';
import type { Role } from '../plan.ts';
import { checkCloud } from './check.ts';
import { destroyHoldings } from './destroy.ts';
import { findCredentials } from './find-credentials.ts';
import { Holdings } from './holdings.ts';
import { ensureInfrastructure } from './infrastructure.ts';
import { foundMaster, otherInstances, removeMasters } from './masters.ts';
import { providerSpecFor } from './provider-spec.ts';
import type { Blueprint, OpenStackSettings } from './settings.ts';

type Context = CloudContext<OpenStackSettings>;

/** Where the cluster is. It is written before the first thing is made there, and holds no secret. */
interface Whereabouts extends Project {
  readonly cloud: string;
}

interface Connection {
  readonly credentials: Credentials;
  readonly holdings: Holdings;
  readonly whereabouts: Whereabouts;
}

interface Prepared extends Connection {
  readonly site: Site;
  readonly servers: MachineServers;
  readonly apiHost: string;
}

function blueprintOf({ settings, record: { infraID, plan } }: Context): Blueprint {
  const { machineNetworks, clusterNetworks, serviceNetworks } = plan.networking;
  return {
    ...settings,
    infraID,
    replicas: { master: plan.masters.replicas, worker: plan.workers.replicas },
    apiVIP: plan.apiVIP ?? '',
    machineNetwork: machineNetworks[0] ?? '',
    podNetwork: clusterNetworks[0]?.cidr ?? '',
    serviceNetwork: serviceNetworks[0] ?? '',
  };
}

class OpenStackCloud implements Cloud {
  readonly timeout = 40 * MINUTE;
  readonly type = 'OpenStack';
  readonly #context: Context;
  readonly #blueprint: Blueprint;
  readonly #whereaboutsFile: string;
  #connection: Promise<Connection> | undefined;
  #prepared: Promise<Prepared> | undefined;

  constructor(context: Context) {
    this.#context = context;
    this.#blueprint = blueprintOf(context);
    this.#whereaboutsFile = join(context.dir.state, 'openstack.json');
  }

  providerSpec(role: Role): Record<string, unknown> {
    return providerSpecFor(this.#blueprint, role);
  }

  manifests(): [string, Manifest][] {
    return [];
  }

  async check(): Promise<void> {
    await checkCloud((await this.#connected()).holdings, join(this.#context.dir.path, CONFIG_FILE));
  }

  async prepare(): Promise<string> {
    return (await this.#ready()).apiHost;
  }

  async found(machine: Machine, userData: (hostname: string) => string): Promise<Instance> {
    return foundMaster((await this.#ready()).servers, machine, userData(machine.metadata.name), this.#context.signal);
  }

  async handOver(): Promise<Manifest[]> {
    const { site, credentials } = await this.#ready();
    return siteObjects(site, credentials);
  }

  async destroy(): Promise<void> {
    if (!(await readJson(this.#whereaboutsFile))) return;
    await destroyHoldings((await this.#connected()).holdings, this.#context.signal);
  }

  readonly recovery = {
    removeMasters: async (): Promise<void> => {
      const { holdings, servers } = await this.#ready();
      await removeMasters(holdings, servers, this.#context.signal);
    },
    workers: async (): Promise<Map<string, Instance>> => {
      const { holdings, servers } = await this.#ready();
      return otherInstances(holdings, servers);
    },
  };

  #connected(): Promise<Connection> {
    return (this.#connection ??= this.#connect());
  }

  async #connect(): Promise<Connection> {
    const { settings, log, signal } = this.#context;
    const known = await readJson<Whereabouts>(this.#whereaboutsFile);
    const cloud = settings.cloud ?? (process.env.OS_CLOUD || known?.cloud) ?? CLOUD_NAME;
    const found = await findCredentials(cloud, process.env);
    const credentials = { ...found, region_name: settings.region ?? found.region_name ?? known?.region };
    const session = new Session(credentials, signal);
    const login = await session.login();
    if (known) requireProject(known, login);
    const whereabouts = { cloud, projectID: login.projectID, region: login.region };
    // The region is named to the cluster, which must not be left to choose if the cloud gains another.
    const pinned = { ...credentials, region_name: login.region || undefined };
    return { credentials: pinned, holdings: new Holdings(session, this.#blueprint, log), whereabouts };
  }

  #ready(): Promise<Prepared> {
    return (this.#prepared ??= this.#connected().then(async (connection) => {
      const { infraID, apiVIP, podNetwork } = this.#blueprint;
      const { projectID, region } = connection.whereabouts;
      await writeJson(this.#whereaboutsFile, connection.whereabouts);
      this.#context.log.info(`Preparing the networks in project ${projectID}`);
      const { subnet, apiHost } = await ensureInfrastructure(connection.holdings);
      const site = {
        infraID,
        projectID,
        region,
        networkID: subnet.network_id,
        subnetID: subnet.id,
        apiVIP,
        podNetwork,
      };
      return { ...connection, site, servers: new MachineServers(connection.holdings.session, site), apiHost };
    }));
  }
}

export function openStackCloud(context: Context): Cloud {
  return new OpenStackCloud(context);
}
