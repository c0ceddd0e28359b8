import { Nodes } from '../../api/resources.ts';
import type { Context, Controller, Reconcile } from '../../kube/controller.ts';
import { recordEvent } from '../../kube/events.ts';
import type { Index } from '../../kube/store.ts';
import { messageOf } from '../../system/errors.ts';
import { FolderJobs } from './folder-jobs.ts';
import { type Claim, Claims, type StorageClass, StorageClasses, Volumes } from './kinds.ts';
import { nodeNameOf, PROVISIONER, refusalsOf, SELECTED_NODE, volumeFor, volumeNameOf } from './rules.ts';
import { Warnings } from './warnings.ts';

const isWaiting = ({ spec, metadata }: Claim): boolean => !spec.volumeName && !metadata.deletionTimestamp;
const byVolume: Index<Claim> = (claim) => (isWaiting(claim) ? [volumeNameOf(claim)] : []);
const byClass: Index<Claim> = (claim) => (isWaiting(claim) ? [claim.spec.storageClassName] : []);
const byNode: Index<Claim> = (claim) => (isWaiting(claim) ? [nodeNameOf(claim)] : []);

/** Gives each waiting claim of our classes a volume: first the folder, and only then the object that it binds to. */
export const provisioner: Controller = { name: 'Provisioner', concurrency: 8, setup };

function setup(context: Context): Reconcile {
  const { client, cache, watch } = context;
  const claims = watch(cache.informer(Claims), (claim) => [volumeNameOf(claim)]);
  const classes = watch(cache.informer(StorageClasses), ({ metadata }) =>
    claims.find(byClass, metadata.name).map(volumeNameOf),
  );
  const nodes = watch(cache.informer(Nodes), ({ metadata }) => claims.find(byNode, metadata.name).map(volumeNameOf));
  const volumes = watch(cache.informer(Volumes));
  const jobs = new FolderJobs('make', context);
  const warnings = new Warnings(context, 'ProvisioningFailed');

  async function provision(claim: Claim, storageClass: StorageClass, nodeName: string): Promise<void> {
    const node = nodes.get(nodeName);
    if (!node) {
      // This asks the scheduler to choose again.
      await client.patch(Claims, claim.metadata, { metadata: { annotations: { [SELECTED_NODE]: null } } });
    } else if (await jobs.run(volumeNameOf(claim), nodeName)) {
      const { metadata } = volumes.assume(await client.create(Volumes, volumeFor(claim, storageClass, node)));
      const message = `Made volume ${metadata.name} on node ${nodeName}`;
      recordEvent(context, claim, { type: 'Normal', reason: 'ProvisioningSucceeded', message });
    }
  }

  return async (name) => {
    const [claim] = claims.find(byVolume, name);
    const storageClass = classes.get(claim?.spec.storageClassName ?? '');
    if (!claim || storageClass?.provisioner !== PROVISIONER || volumes.get(name)) {
      warnings.clear(name);
      await jobs.end(name);
      return undefined;
    }
    const refusals = refusalsOf(claim, storageClass);
    if (refusals.length > 0) return warnings.raise(name, claim, refusals.join('; '));
    const nodeName = nodeNameOf(claim);
    if (!nodeName) return undefined;
    await provision(claim, storageClass, nodeName).catch((error: unknown) => {
      warnings.raise(name, claim, messageOf(error));
      throw error;
    });
    return undefined;
  };
}
