import { Consoles, Deployments, Nodes } from '../../api/resources.ts';
import { APPLY, may, type Permission, READ } from '../runtime/permissions.ts';
import { CONSOLE } from './manifests.ts';

export const PERMISSIONS: readonly Permission[] = [
  may([...READ, ...APPLY], Consoles),
  may(['update'], Consoles, { subresource: 'status' }),
  may(READ, Nodes),
  may(READ, Deployments),
  may(APPLY, Deployments, { namespace: CONSOLE.namespace, names: [CONSOLE.name] }),
];
