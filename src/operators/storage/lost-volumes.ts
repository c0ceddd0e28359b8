import { Nodes } from '../../api/resources.ts';
import type { Controller } from '../../kube/controller.ts';
import type { Index } from '../../kube/store.ts';
import { Claims, type Volume, Volumes } from './kinds.ts';
import { nodeNameOf } from './rules.ts';
import { Warnings } from './warnings.ts';

const boundOn = (volume: Volume | undefined): string | undefined =>
  volume?.status?.phase === 'Bound' ? nodeNameOf(volume) : undefined;
const byNode: Index<Volume> = (volume) => [boundOn(volume)];

/** Tells a claim that its node has gone. Kubernetes leaves it Bound, and says only that its pods fit no node. */
export const lostVolumes: Controller = {
  name: 'LostVolumes',
  setup: (context) => {
    const { cache, watch } = context;
    const volumes = watch(cache.informer(Volumes));
    const nodes = watch(cache.informer(Nodes), ({ metadata }) =>
      volumes.find(byNode, metadata.name).map((volume) => volume.metadata.name),
    );
    const warnings = new Warnings(context, 'VolumeLost');
    return async (name) => {
      const volume = volumes.get(name);
      const [node, claim] = [boundOn(volume), volume?.spec.claimRef];
      if (!node || !claim || nodes.get(node)) {
        warnings.clear(name);
        return undefined;
      }
      const message = `node ${node} has left the cluster, and volume ${name} with it; delete the claim and make it again`;
      return warnings.raise(name, { apiVersion: Claims.apiVersion, kind: Claims.kind, metadata: claim }, message);
    };
  },
};
