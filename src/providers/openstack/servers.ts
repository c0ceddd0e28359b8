// The server behind a Machine. The installer makes the first master's with these, and the provider all others.
import * as z from 'zod';
import type { Machine } from '../../api/machine.ts';
import { roleOf } from '../../api/roles.ts';
import { type Instance, InvalidConfiguration } from '../provider.ts';
import { hasStatus } from './http.ts';
import { instanceOf, serverIdIn } from './instance.ts';
import { byNameOrID } from './lookup.ts';
import { clusterTag, isOwnedServer, machineOf, serverMarks } from './ownership.ts';
import { ensurePorts, planPorts, portsMadeFor } from './ports.ts';
import { Flavors, Images, isBeingDeleted, Ports, type Server, ServerGroups, Servers } from './resources.ts';
import { Microversion, type Session } from './session.ts';
import type { Site } from './site.ts';
import { type ProviderSpec, readSpec } from './spec.ts';

const MAX_HOST_NAME = 63;
const created = z.object({ server: z.object({ id: z.string() }) });

function bootSource({ rootVolume }: ProviderSpec, image: string): object {
  if (!rootVolume) return { imageRef: image };
  const volume = {
    boot_index: 0,
    source_type: 'image',
    uuid: image,
    destination_type: 'volume',
    volume_size: rootVolume.diskSize,
    volume_type: rootVolume.volumeType,
    delete_on_termination: true,
  };
  return { block_device_mapping_v2: [volume] };
}

export function microversionFor({ rootVolume }: Pick<ProviderSpec, 'rootVolume'>): number {
  return rootVolume?.volumeType ? Microversion.volumeTypes : Microversion.tagsAtCreation;
}

export class MachineServers {
  readonly #session: Session;
  readonly #site: Site;

  constructor(session: Session, site: Site) {
    this.#session = session;
    this.#site = site;
  }

  #isFor({ metadata }: Machine, server: Server): boolean {
    // A cloud may keep a deleted server for a while, in case its owner wants it back.
    const isDeleted = server.status.endsWith('DELETED');
    return !isDeleted && isOwnedServer(this.#site.infraID, server) && machineOf(server) === metadata.name;
  }

  /** Nova takes the name for a pattern, so `w-1` also gives `w-10`. */
  async #named(machine: Machine): Promise<Server[]> {
    const listed = await this.#session.list(Servers, { name: machine.metadata.name });
    return listed.filter((server) => this.#isFor(machine, server));
  }

  /** Only asking by ID proves that a server is gone: a list also leaves out those in a cell that is down. */
  async #identified(machine: Machine, id: string | undefined): Promise<Server[]> {
    const server = id === undefined ? undefined : await this.#session.get(Servers, id);
    return server && this.#isFor(machine, server) ? [server] : [];
  }

  async find(machine: Machine, id = serverIdIn(machine.spec?.providerID)): Promise<Instance | undefined> {
    const [server] = await (id === undefined ? this.#named(machine) : this.#identified(machine, id));
    return server && this.describe(server);
  }

  async describe(server: Server): Promise<Instance> {
    if (server.status === 'UNKNOWN') throw new Error(`Nova does not know the state of server ${server.name}`);
    const ports = await this.#session.list(Ports, { device_id: server.id });
    return instanceOf(this.#site, server, ports);
  }

  /** Makes the server unless it exists. `userData` is asked for only then. */
  async create(machine: Machine, userData: () => Promise<string>): Promise<Instance> {
    const existing = await this.find(machine);
    if (existing) return existing;
    const id = await this.#boot(machine, userData).catch((error: unknown) => {
      throw hasStatus(error, 400) ? new InvalidConfiguration(error.message) : error;
    });
    const instance = await this.find(machine, id);
    if (!instance) throw new Error(`server ${machine.metadata.name} was deleted as soon as it was made`);
    return instance;
  }

  async #boot(machine: Machine, userData: () => Promise<string>): Promise<string> {
    const [session, site, spec, { name }] = [this.#session, this.#site, readSpec(machine), machine.metadata];
    if (name.length > MAX_HOST_NAME)
      throw new InvalidConfiguration(`${name} cannot be a host's name: it is longer than ${MAX_HOST_NAME} characters`);
    const groupName = spec.serverGroupID ?? spec.serverGroupName;
    const [flavor, image, group, planned] = await Promise.all([
      byNameOrID(session, Flavors, spec.flavor),
      byNameOrID(session, Images, spec.rootVolume?.sourceUUID ?? spec.image ?? ''),
      groupName === undefined ? undefined : byNameOrID(session, ServerGroups, groupName),
      planPorts(session, site, { name, isMaster: roleOf(machine) === 'master' }, spec),
    ]);
    if (spec.serverGroupName !== undefined && ![group?.name, group?.id].includes(spec.serverGroupName))
      throw new InvalidConfiguration('serverGroupID and serverGroupName name different groups');

    const ports = await ensurePorts(session, site, name, planned);
    const user_data = Buffer.from(await userData()).toString('base64');
    const server = {
      name,
      flavorRef: flavor.id,
      ...bootSource(spec, image.id),
      networks: ports.map(({ id }) => ({ port: id })),
      availability_zone: spec.availabilityZone,
      key_name: spec.keyName,
      config_drive: spec.configDrive,
      tags: [...new Set([clusterTag(site.infraID), ...spec.tags])],
      metadata: { ...spec.serverMetadata, ...serverMarks(site.infraID, machine) },
      user_data,
    };
    const reply = await session.call('compute', Servers.path, created, {
      method: 'POST',
      purpose: `create server ${name}`,
      body: { server, 'os:scheduler_hints': group && { group: group.id } },
      secret: user_data,
      microversion: microversionFor(spec),
    });
    return reply.server.id;
  }

  /** Says whether all is gone. The ports go last, so that no running host loses its network. */
  async delete(machine: Machine, id = serverIdIn(machine.spec?.providerID)): Promise<boolean> {
    const session = this.#session;
    const [own, named] = await Promise.all([this.#identified(machine, id), this.#named(machine)]);
    const others = named.filter((server) => server.id !== id);
    // After a restore, a Machine from the backup may share its name with the master that has taken its place.
    const successors = id === undefined ? [] : others.filter(({ status }) => status !== 'ERROR');
    const servers = [...own, ...others.filter((server) => !successors.includes(server))];
    for (const server of servers) if (!isBeingDeleted(server)) await session.delete(Servers, server);
    if (servers.length > 0) return false;
    const ports = successors.length > 0 ? [] : await portsMadeFor(session, this.#site, machine.metadata.name);
    for (const port of ports) await session.delete(Ports, port);
    return true;
  }
}
