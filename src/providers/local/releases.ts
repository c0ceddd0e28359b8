// Local hosts have no route out, so the platform's daemon obtains a release for them and puts it on their shelf.
import { WorkQueue } from '../../kube/work-queue.ts';
import { assembleRelease } from '../../node/update/assemble.ts';
import { releasesOn } from '../../release/folder.ts';
import { compareVersions, findRelease, nameOf, type Release } from '../../release/releases.ts';
import { MINUTE } from '../../system/duration.ts';
import { messageOf, SlipwayError } from '../../system/errors.ts';
import type { Log } from '../../system/log.ts';
import type { ReleaseSupply } from '../release-supply.ts';
import type { PlatformStore } from './store.ts';

/** What could not be fetched is ordered again this often. */
const REORDER = 5 * MINUTE;

async function isShelved(store: PlatformStore, { image }: Release): Promise<boolean> {
  return (await releasesOn(store.shelf)).some((release) => release.image === image);
}

/** The daemon's side: fills the operators' orders until the signal aborts. */
export function deliverReleases(store: PlatformStore, log: Log, signal: AbortSignal): void {
  async function obtain(release: Release): Promise<void> {
    if (await isShelved(store, release)) return;
    if (findRelease(release.version).revision !== release.revision)
      throw new Error(`only a Slipway of revision ${release.revision} has it: run that one's slipway upgrade`);
    const realNodes = (await store.settings()).nodes === 'real';
    await assembleRelease(store.shelf, release, { realNodes, log, signal });
  }

  async function deliver(name: string): Promise<void> {
    const [order, last] = await Promise.all([store.releaseOrders.get(name), store.releaseDeliveries.get(name)]);
    if (!order || order.id === last?.id) return;
    const problem = await obtain(order.release).then(() => undefined, messageOf);
    if (!signal.aborted) await store.releaseDeliveries.set(name, { id: order.id, problem });
  }

  const warn = (error: unknown): void => log.error(`cannot deliver a release: ${messageOf(error)}`);
  const queue = new WorkQueue(1, (name) => deliver(name).catch(warn));
  store.releaseOrders.watch(queue.add, signal);
  store.releaseOrders.names().then((names) => names.forEach(queue.add), warn);
  queue.open();
}

/** The operators' side. */
export function localSupply(store: PlatformStore): ReleaseSupply {
  return {
    async deliver(release, attempt) {
      if (await isShelved(store, release)) return true;
      const id = `${attempt}@${Math.floor(Date.now() / REORDER)}`;
      const name = nameOf(release);
      if ((await store.releaseOrders.get(name))?.id !== id) await store.releaseOrders.set(name, { release, id });
      const delivery = await store.releaseDeliveries.get(name);
      if (delivery?.id === id && delivery.problem) throw new SlipwayError('ReleaseUnavailable', delivery.problem);
      return false;
    },
    async bootWith({ version }) {
      const current = (await store.updatedVersion()) ?? (await store.settings()).release;
      if (compareVersions(version, current) > 0) await store.saveUpdatedVersion(version);
    },
  };
}
