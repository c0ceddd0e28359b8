import { Signer } from '../../api/names.ts';
import { Csrs, clusterScoped, Machines, Nodes, Secrets } from '../../api/resources.ts';
import { may, type Permission, READ } from '../runtime/permissions.ts';

export const PERMISSIONS: readonly Permission[] = [
  may([...READ, 'patch'], Csrs),
  may(['update'], Csrs, { subresource: 'approval' }),
  may(['approve'], clusterScoped(Csrs.apiVersion, 'Signer'), { names: Object.values(Signer) }),
  may([...READ, 'patch'], Nodes),
  may(READ, Machines),
  // Join tokens, each of which names its Machine.
  may(READ, Secrets, { namespace: 'kube-system' }),
];
