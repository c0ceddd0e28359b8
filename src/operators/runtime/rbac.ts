import { ClusterRoleBindings } from '../../api/resources.ts';
import { wanted } from './keep-applied.ts';
import type { Wanted } from './operator.ts';

export const RBAC_GROUP = 'rbac.authorization.k8s.io';

export interface RbacSubject {
  readonly kind: 'Group' | 'ServiceAccount';
  readonly name: string;
  readonly namespace?: string;
}

export function bindClusterRole(name: string, role: string, subject: RbacSubject): Wanted {
  return wanted(
    ClusterRoleBindings,
    { name },
    { roleRef: { apiGroup: RBAC_GROUP, kind: 'ClusterRole', name: role }, subjects: [subject] },
  );
}
