import { Nodes } from '../../api/resources.ts';
import type { Context, Controller, Reconcile } from '../../kube/controller.ts';
import type { Index } from '../../kube/store.ts';
import { FolderJobs } from './folder-jobs.ts';
import { type Volume, Volumes } from './kinds.ts';
import { FINALIZER, isToBeWiped, nodeNameOf } from './rules.ts';

const byNode: Index<Volume> = (volume) => (isToBeWiped(volume) ? [nodeNameOf(volume)] : []);

/** Removes the folder of a released volume whose policy is Delete, and then the volume. */
export const reclaimer: Controller = { name: 'Reclaimer', concurrency: 8, setup };

function setup(context: Context): Reconcile {
  const { client, cache, watch } = context;
  const volumes = watch(cache.informer(Volumes));
  const nodes = watch(cache.informer(Nodes), ({ metadata }) =>
    volumes.find(byNode, metadata.name).map((volume) => volume.metadata.name),
  );
  const jobs = new FolderJobs('remove', context);

  async function letGo({ metadata }: Volume): Promise<void> {
    if (!metadata.finalizers?.includes(FINALIZER)) return;
    const finalizers = metadata.finalizers.filter((finalizer) => finalizer !== FINALIZER);
    await client.patch(Volumes, metadata, { metadata: { finalizers, resourceVersion: metadata.resourceVersion } });
  }

  async function wipe(volume: Volume): Promise<void> {
    const node = nodes.get(nodeNameOf(volume) ?? '');
    // A node that has left the cluster took its folders with it.
    if (node && !(await jobs.run(volume.metadata.name, node.metadata.name))) return;
    await (volume.metadata.deletionTimestamp ? letGo(volume) : client.delete(Volumes, volume.metadata));
  }

  return async (name) => {
    const cached = volumes.get(name);
    // Data is not destroyed on the word of a cache: the policy may just have become Retain.
    const volume = cached && isToBeWiped(cached) ? await client.get(Volumes, { name }) : cached;
    if (volume && isToBeWiped(volume)) {
      await wipe(volume);
    } else {
      await jobs.end(name);
      if (volume?.metadata.deletionTimestamp && volume.status?.phase !== 'Bound') await letGo(volume);
    }
    return undefined;
  };
}
