import { Events, Nodes, Pods } from '../../api/resources.ts';
import { may, type Permission, READ } from '../runtime/permissions.ts';
import { STORAGE_NAMESPACE } from './folder-jobs.ts';
import { Claims, StorageClasses, Volumes } from './kinds.ts';

export const PERMISSIONS: readonly Permission[] = [
  may([...READ, 'create'], StorageClasses),
  may([...READ, 'patch'], Claims),
  may([...READ, 'create', 'patch', 'delete'], Volumes),
  may(READ, Nodes),
  may(['create'], Events),
  may([...READ, 'create', 'delete'], Pods, { namespace: STORAGE_NAMESPACE }),
];
