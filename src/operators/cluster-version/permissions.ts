import type { Resource } from '../../api/meta.ts';
import { ClusterOperators, ClusterRoles, ClusterVersions, ConfigMaps, Nodes, Roles } from '../../api/resources.ts';
import type { EvidenceKind } from '../../evidence/kinds.ts';
import { PREFLIGHT_KINDS } from '../../evidence/preflight/state-builder.ts';
import { groupBy } from '../../system/group-by.ts';
import type { Wanted } from '../runtime/operator.ts';
import { APPLY, may, mayAsk, type Permission, READ } from '../runtime/permissions.ts';
import { ADMIN_ACKS, ADMIN_GATES } from './preconditions.ts';

function toList({ resource, fieldSelector }: EvidenceKind): Permission {
  return may(['list'], resource, { names: fieldSelector?.match(/(?<=^metadata\.name=).+/)?.slice() });
}

function toKeepApplied(resource: Resource, entries: readonly Wanted[]): Permission[] {
  const names = entries.map(({ object }) => object.metadata.name);
  // Kubernetes lets nobody write a role with rights that they lack, unless told to.
  const isRole = resource === Roles || resource === ClusterRoles;
  return [may(READ, resource), may(isRole ? [...APPLY, 'escalate'] : APPLY, resource, { names })];
}

/** Nor may anybody hand out such a role. */
function toBind({ object }: Wanted): Permission[] {
  const role = object.roleRef as { kind: string; name: string } | undefined;
  return role ? [may(['bind'], role.kind === Roles.kind ? Roles : ClusterRoles, { names: [role.name] })] : [];
}

/** It may write the release's objects by name, and no others. */
export function clusterVersionPermissions(manifests: readonly Wanted[]): Permission[] {
  return [
    may([...READ, ...APPLY], ClusterVersions),
    may(['update'], ClusterVersions, { subresource: 'status' }),
    may(READ, ClusterOperators),
    may([...READ, 'patch'], Nodes),
    may(READ, ConfigMaps, { names: [ADMIN_GATES.name, ADMIN_ACKS.name] }),
    mayAsk('/version'),
    ...PREFLIGHT_KINDS.map(toList),
    ...[...groupBy(manifests, ({ resource }) => resource)].flatMap((group) => toKeepApplied(...group)),
    ...manifests.flatMap(toBind),
  ];
}
