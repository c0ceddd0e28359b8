// Local hosts have no route out, so the platform's daemon obtains a release for them and puts it on their shelf.
import { dirname, join } from 'node:path';
import { WorkQueue } from '../../kube/work-queue.ts';
import { cachedImage, consoleImage } from '../../node/images/built-in.ts';
import { consoleImageName } from '../../node/images/names.ts';
import { obtainBinaries } from '../../release/binaries.ts';
import { cacheRoot } from '../../release/cache.ts';
import { releasesOn, writeRelease } from '../../release/folder.ts';
import { compareVersions, findRelease, nameOf, type Release } from '../../release/releases.ts';
import { messageOf, SlipwayError } from '../../system/errors.ts';
import type { Log } from '../../system/log.ts';
import { entryFile } from '../../system/self.ts';
import type { ReleaseSupply } from '../release-supply.ts';
import type { PlatformStore } from './store.ts';

/** Makes the folder of a release from its binaries and this very program. */
export async function shelveRelease(
  store: PlatformStore,
  release: Release,
  options: { binDir?: string; log: Log; signal: AbortSignal },
): Promise<void> {
  const withImages = (await store.settings()).nodes === 'real';
  const image = async (): Promise<string> =>
    cachedImage(await consoleImage(consoleImageName(release.version)), join(cacheRoot(), 'images'));
  const [{ dir: binDir }, ...images] = await Promise.all([
    obtainBinaries(release, options),
    ...(withImages ? [image()] : []),
  ]);
  await writeRelease(store.shelf, release, { binDir, appDir: dirname(entryFile()), images }, options.signal);
}

async function isShelved(store: PlatformStore, { image }: Release): Promise<boolean> {
  return (await releasesOn(store.shelf)).some((release) => release.image === image);
}

/** The daemon's side: fills the operators' orders until the signal aborts. */
export function deliverReleases(store: PlatformStore, log: Log, signal: AbortSignal): void {
  async function obtain(release: Release): Promise<void> {
    if (await isShelved(store, release)) return;
    if (findRelease(release.version).revision !== release.revision)
      throw new Error(`only a Slipway of revision ${release.revision} has it: run that one's slipway upgrade`);
    await shelveRelease(store, release, { log, signal });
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
    async deliver(release, id) {
      if (await isShelved(store, release)) return true;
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
