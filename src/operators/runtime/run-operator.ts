import { type Condition, isTrue, setConditions } from '../../api/conditions.ts';
import { groupOf } from '../../api/meta.ts';
import { ClusterOperators, ClusterVersions } from '../../api/resources.ts';
import { type Controller, type Environment, runController } from '../../kube/controller.ts';
import { writeStatus } from '../../kube/write-status.ts';
import type { Release } from '../../release/releases.ts';
import { SECOND } from '../../system/duration.ts';
import type { Grantee } from './grants.ts';
import { type Member, startCheck, startController } from './members.ts';
import type { Operator } from './operator.ts';
import { RELEASE_IMAGE, watchRelease } from './operator-release.ts';
import { APPLY, may, READ } from './permissions.ts';
import { DEGRADED_INERTIA, UNION_TYPES, unite } from './union.ts';

/** How long the last leader's conditions may stand while this one's controllers start. */
const REPORT_DEADLINE = 25 * SECOND;

/** `oc adm upgrade status` counts only operators that have such an annotation. */
const IN_RELEASE = { 'include.release.openshift.io/self-managed-high-availability': 'true' };

const UPGRADEABLE: Condition = { type: 'Upgradeable', status: 'True', reason: 'AsExpected', message: 'All is well' };

function inputsOf({ name, silence, conditions }: Member): Condition[] {
  const why = silence();
  if (why === undefined) return conditions();
  return UNION_TYPES.map((type) => ({
    type: name + type,
    status: 'Unknown',
    reason: 'NotReported',
    message: `controller ${name} has not reported: ${why}`,
  }));
}

/** Adds what `runOperator` itself asks for in the operator's name. */
export function withOwnStatus({ name, permissions }: Operator): Grantee {
  const names = [name];
  return {
    name,
    permissions: [
      ...permissions,
      may(READ, ClusterVersions),
      may(READ, ClusterOperators),
      may(APPLY, ClusterOperators, { names }),
      may(['update'], ClusterOperators, { names, subresource: 'status' }),
    ],
  };
}

/** Runs an operator's controllers and checks, and keeps its ClusterOperator true to what they say. */
export function runOperator(
  operator: Operator,
  installed: Release,
  environment: Environment,
  deadlineMs = REPORT_DEADLINE,
): void {
  const { name } = operator;
  const relatedObjects = operator.manifests.map(({ resource, object: { metadata } }) => ({
    group: groupOf(resource.apiVersion),
    resource: resource.plural,
    namespace: metadata.namespace,
    name: metadata.name,
  }));

  const status: Controller = {
    name: `ClusterOperator ${name}`,
    setup: (context) => {
      const { client, cache, watch, enqueue } = context;
      const release = watchRelease(context, name, installed, () => [name]);
      const operators = watch(cache.informer(ClusterOperators), ({ metadata }) =>
        metadata.name === name ? [name] : [],
      );
      const changed = (): void => enqueue(name);
      const members = [
        ...operator.controllers.map((controller) => startController(controller, environment, changed)),
        ...operator.checks.map((check) => startCheck(check, environment, changed)),
      ];
      const deadline = Date.now() + deadlineMs;
      let inputs: Condition[] = [];

      return async () => {
        const current =
          operators.get(name) ??
          operators.assume(
            await client.apply(ClusterOperators, { metadata: { name, annotations: IN_RELEASE }, spec: {} }),
          );
        const now = Date.now();
        if (now < deadline && members.some(({ silence }) => silence() !== undefined)) return { after: deadline - now };

        const fresh = members.flatMap(inputsOf);
        inputs = setConditions(inputs, fresh, now).filter((input) => fresh.some(({ type }) => type === input.type));
        // The inputs' ages are lost with a leader, so an operator that is Degraded already gets no second grace.
        const inertia = isTrue(current.status?.conditions, 'Degraded') ? 0 : DEGRADED_INERTIA;
        const unions = UNION_TYPES.map((type) => unite(type, inputs, now, type === 'Degraded' ? inertia : 0));
        const conditions = setConditions(
          current.status?.conditions,
          [...unions.map(({ condition }) => condition), UPGRADEABLE],
          now,
        );
        const { version, image } = release();
        const reported = [
          { name: 'operator', version },
          { name: RELEASE_IMAGE, version: image },
        ];
        const reached = isTrue(conditions, 'Available') && members.every((one) => (one.reached?.() ?? image) === image);
        const versions = reached ? reported : current.status?.versions;
        await writeStatus(client, operators, current, { conditions, versions, relatedObjects });

        const maturesAt = unions.find((union) => union.maturesAt !== undefined)?.maturesAt;
        return maturesAt === undefined ? undefined : { after: maturesAt - now };
      };
    },
  };
  runController(status, environment);
}
