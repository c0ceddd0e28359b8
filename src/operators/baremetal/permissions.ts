import { MACHINE_NAMESPACE as namespace } from '../../api/names.ts';
import { BareMetalHosts, Events, Secrets } from '../../api/resources.ts';
import { may, type Permission, READ } from '../runtime/permissions.ts';

export const PERMISSIONS: readonly Permission[] = [
  may([...READ, 'patch'], BareMetalHosts, { namespace }),
  may(['update'], BareMetalHosts, { namespace, subresource: 'status' }),
  may(['create'], Events, { namespace }),
  // Ironic's address, each BMC's login, and what goes on the config drives.
  may(READ, Secrets, { namespace }),
];
