import { SECOND } from '../../system/duration.ts';
import { type Server, Servers } from './resources.ts';
import type { Session } from './session.ts';

/** For changes that were stamped but not yet stored, and for clocks within the cloud that differ. */
const OVERLAP = 15 * SECOND;

/** Nova has no watch, but it lists the servers that changed after a time, deleted ones included. */
export class ServerChanges {
  #since = Date.now();
  #seen = new Set<string>();

  /** The servers that have changed since the last call that succeeded. */
  async next(session: Session): Promise<Server[]> {
    const { clockLead } = await session.login();
    const asked = Date.now();
    const since = new Date(this.#since + clockLead - OVERLAP).toISOString();
    const listed = await session.list(Servers, { 'changes-since': since });
    const changed = listed.filter((server) => !this.#seen.has(JSON.stringify(server)));
    this.#seen = new Set(listed.map((server) => JSON.stringify(server)));
    this.#since = asked;
    return changed;
  }
}
