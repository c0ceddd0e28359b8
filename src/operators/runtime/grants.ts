// Turns what the operators declare into roles, by which the API server then judges each of their requests.
import {
  ClusterRoleBindings,
  ClusterRoles,
  clusterScoped,
  Namespaces,
  RoleBindings,
  Roles,
} from '../../api/resources.ts';
import { isStatus, unlessStatus } from '../../kube/api-error.ts';
import { type Connection, impersonating } from '../../kube/connection.ts';
import { type Controller, type Environment, runController } from '../../kube/controller.ts';
import { groupBy } from '../../system/group-by.ts';
import { aborted, scoped } from '../../system/waiting.ts';
import { Applier, idOf, wanted } from './keep-applied.ts';
import type { Operator, Wanted } from './operator.ts';
import { RBAC_GROUP } from './rbac.ts';

export type Grantee = Pick<Operator, 'name' | 'permissions'>;

const GROUP = 'system:slipway:operators';
const FlowSchemas = clusterScoped('flowcontrol.apiserver.k8s.io/v1', 'FlowSchema');

const userOf = (operator: string): string => `system:slipway:operator:${operator}`;

export function asOperator(name: string): (own: Connection) => Connection {
  return (own) => impersonating(own, userOf(name), GROUP);
}

function rolesOf({ name: operator, permissions }: Grantee): Wanted[] {
  const name = `slipway:operator:${operator}`;
  const subjects = [{ apiGroup: RBAC_GROUP, kind: 'User', name: userOf(operator) }];
  return [...groupBy(permissions, ({ namespace }) => namespace ?? '')].flatMap(([namespace, held]) => {
    const [roles, bindings] = namespace ? [Roles, RoleBindings] : [ClusterRoles, ClusterRoleBindings];
    const metadata = namespace ? { namespace, name } : { name };
    return [
      wanted(roles, metadata, { rules: held.map(({ rule }) => rule) }),
      wanted(bindings, metadata, { roleRef: { apiGroup: RBAC_GROUP, kind: roles.kind, name }, subjects }),
    ];
  });
}

/** The operators limit their own pace, and must not queue behind users while they repair an overloaded cluster. */
function rightOfWay(): Wanted {
  const every = ['*'];
  const rule = {
    subjects: [{ kind: 'Group', group: { name: GROUP } }],
    resourceRules: [{ verbs: every, apiGroups: every, resources: every, namespaces: every, clusterScope: true }],
    nonResourceRules: [{ verbs: every, nonResourceURLs: every }],
  };
  const spec = { priorityLevelConfiguration: { name: 'exempt' }, matchingPrecedence: 50, rules: [rule] };
  return wanted(FlowSchemas, { name: 'slipway-operators' }, { spec });
}

function grantsController(grants: readonly Wanted[], onTried: () => void): Controller {
  const byId = new Map(grants.map((grant) => [idOf(grant), grant]));
  const untried = new Set(byId.keys());
  return {
    name: 'Permissions',
    concurrency: 8,
    setup: (context) => {
      const applier = new Applier(context, grants, (id) => id);
      untried.forEach(context.enqueue);

      /** A role may be needed before the release has made its namespace. */
      async function ensure(grant: Wanted): Promise<void> {
        const { namespace: name } = grant.object.metadata;
        await applier.ensure(grant).catch(async (error: unknown) => {
          if (name === undefined || !isStatus(error, 404)) throw error;
          await unlessStatus(409, context.client.create(Namespaces, { metadata: { name } }));
          await applier.ensure(grant);
        });
      }

      return async (id) => {
        const grant = byId.get(id);
        try {
          if (grant) await ensure(grant);
          return undefined;
        } finally {
          if (untried.delete(id) && untried.size === 0) onTried();
        }
      };
    },
  };
}

/**
 * Keeps each grantee's roles exactly as it declares them, with the environment's own rights. It returns once it has
 * tried each, so that one that cannot be made holds up only the operator that needs it.
 */
export function keepGranted(grantees: readonly Grantee[], environment: Environment): Promise<void> {
  return scoped(environment.signal, undefined, (untilTried, end) => {
    runController(grantsController([...grantees.flatMap(rolesOf), rightOfWay()], end), environment);
    return aborted(untilTried);
  });
}
