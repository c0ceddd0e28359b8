import { MACHINE_NAMESPACE as namespace } from '../../api/names.ts';
import {
  ConfigMaps,
  BareMetalHosts,
  Csrs,
  Events,
  MachineHealthChecks,
  MachineSets,
  Machines,
  Nodes,
  Schedulers,
  Secrets,
} from '../../api/resources.ts';
import { DRAIN_PERMISSIONS } from '../runtime/drain.ts';
import { APPLY, may, type Permission, READ } from '../runtime/permissions.ts';

export const PERMISSIONS: readonly Permission[] = [
  may([...READ, ...APPLY, 'delete'], Machines, { namespace }),
  may(READ, MachineSets, { namespace }),
  may(READ, MachineHealthChecks, { namespace }),
  ...[Machines, MachineSets, MachineHealthChecks].map((kind) =>
    may(['update'], kind, { namespace, subresource: 'status' }),
  ),
  // Some API servers ask for it of whoever names a set as a Machine's owner.
  may(['update'], MachineSets, { namespace, subresource: 'finalizers' }),
  may(['create'], Events, { namespace }),
  may([...READ, 'patch', 'delete'], Nodes),
  may(READ, Csrs),
  may(READ, Schedulers),
  ...DRAIN_PERMISSIONS,
  // Join tokens, which Kubernetes takes from this namespace alone.
  may([...READ, 'create', 'delete'], Secrets, { namespace: 'kube-system' }),
  // The provider's: its credentials, the hosts that it claims or simulates, and their user data.
  may([...READ, ...APPLY, 'delete'], Secrets, { namespace }),
  may([...READ, ...APPLY, 'delete'], BareMetalHosts, { namespace }),
  may(['get'], ConfigMaps, { namespace }),
];
