// What a cluster has in its cloud. Nothing else is recorded of that, so nothing can be out of step after a kill.
import { description, ensureTags, isOwned, isOwnedServer, clusterTag } from '../../providers/openstack/ownership.ts';
import {
  type Collection,
  type Networked,
  type Resource,
  type Server,
  ServerGroups,
  Servers,
} from '../../providers/openstack/resources.ts';
import type { Query, Session } from '../../providers/openstack/session.ts';
import type { Log } from '../../system/log.ts';
import { type Blueprint, nameOf, ROLES } from './settings.ts';

export class Holdings {
  readonly session: Session;
  readonly blueprint: Blueprint;
  readonly log: Log;

  constructor(session: Session, blueprint: Blueprint, log: Log) {
    this.session = session;
    this.blueprint = blueprint;
    this.log = log;
  }

  async owned<T extends Networked>(collection: Collection<T>, query?: Query): Promise<T[]> {
    const listed = await this.session.listOwn(collection, query);
    return listed.filter((resource) => isOwned(this.blueprint.infraID, resource));
  }

  async servers(): Promise<Server[]> {
    return (await this.session.list(Servers)).filter((server) => isOwnedServer(this.blueprint.infraID, server));
  }

  /** They can carry no mark but their names, which hold the cluster's random suffix. */
  async serverGroups(): Promise<Resource[]> {
    const names = ROLES.map((role) => nameOf(this.blueprint, role));
    return (await this.session.list(ServerGroups)).filter(({ name }) => names.includes(name));
  }

  /** Finds the cluster's resource of that name, or makes it. Either way it ends up tagged. */
  async ensure<T extends Networked>(
    collection: Collection<T>,
    fields: { name?: string } & Record<string, unknown>,
  ): Promise<T> {
    const { infraID } = this.blueprint;
    let [resource] = await this.owned(collection, { name: fields.name });
    if (!resource) {
      resource = await this.session.create(collection, { ...fields, description: description(infraID) });
      this.log.debug(`Made ${collection.noun} ${resource.name || resource.id}`);
    }
    await ensureTags(this.session, collection, resource, [clusterTag(infraID)]);
    return resource;
  }
}
