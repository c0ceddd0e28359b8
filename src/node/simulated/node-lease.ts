import type { Lease } from '../../api/core.ts';
import { NODE_LEASE_NAMESPACE } from '../../api/names.ts';
import { Leases, Nodes } from '../../api/resources.ts';
import { type Client, UNTRACKED } from '../../kube/client.ts';
import type { Controller } from '../../kube/controller.ts';
import { microTime } from '../../kube/leader.ts';
import { SECOND } from '../../system/duration.ts';
import type { JoinConfig } from '../join-config.ts';

const LEASE_SECONDS = 40;
const PERIOD = (LEASE_SECONDS / 4) * SECOND;
/** Renewals are nearly all that a large cluster does at rest. Those that fall due together cost much less. */
const TICK = SECOND / 2;

/** Replacing a Lease that is known costs the server less than applying it. */
function renew(client: Client, name: string, uid: string, known: Lease | undefined): Promise<Lease> {
  const ownerReferences = [{ apiVersion: 'v1', kind: 'Node', name, uid }];
  const metadata = { name, namespace: NODE_LEASE_NAMESPACE, ownerReferences };
  const spec = { holderIdentity: name, leaseDurationSeconds: LEASE_SECONDS, renewTime: microTime(Date.now()) };
  if (!known) return client.apply(Leases, { metadata, spec });
  return client.update(Leases, { metadata: { ...known.metadata, ...metadata, ...UNTRACKED }, spec });
}

/** Renews the Node's Lease, by which the cluster knows that it is alive. */
export function nodeLease({ nodeName: name }: JoinConfig, onRenewal: () => void): Controller {
  return {
    name: `Lease ${name}`,
    setup: ({ client, cache, watch }) => {
      const nodes = watch(cache.one(Nodes, { name }));
      let due = 0;
      let lease: Lease | undefined;
      return async () => {
        const uid = nodes.get(name)?.metadata.uid;
        if (uid === undefined) return undefined;
        if (Date.now() >= due) {
          // After a failure, nothing is known of it.
          const known = lease;
          lease = undefined;
          lease = await renew(client, name, uid, known);
          onRenewal();
          due = Math.floor((Date.now() + PERIOD) / TICK) * TICK;
        }
        return { after: due - Date.now() };
      };
    },
  };
}
