import { Nodes } from '../../api/resources.ts';
import { may, type Permission, READ } from '../runtime/permissions.ts';

export const PERMISSIONS: readonly Permission[] = [may(READ, Nodes)];
