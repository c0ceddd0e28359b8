// All that two runs should agree on once they are at rest: everything but names, addresses and times.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Label } from '../../src/api/names.ts';
import { annotationOf, Config } from '../../src/api/node-updates.ts';
import * as api from '../../src/api/resources.ts';
import { MANAGED } from '../../src/operators/runtime/keep-applied.ts';

const keysOf = (map) => Object.keys(map ?? {}).sort();
const conditionsOf = ({ status }) => (status?.conditions ?? []).map((one) => `${one.type}=${one.status}`).sort();
const named = (gist) => (object) => ({ name: object.metadata.name, ...gist(object) });
const counts = (object) => ({
  ...object.status,
  labelSelector: undefined,
  observedGeneration: undefined,
  conditions: conditionsOf(object),
});

const GISTS = [
  [
    api.Machines,
    (machine) => ({
      role: machine.metadata.labels[Label.machineRole],
      phase: machine.status?.phase,
      type: machine.metadata.labels[Label.instanceType],
      finalizers: machine.metadata.finalizers,
      owners: machine.metadata.ownerReferences?.map(({ kind }) => kind),
      hooks: machine.spec.lifecycleHooks?.preDrain?.map(({ name }) => name),
      conditions: conditionsOf(machine),
    }),
  ],
  [
    api.Nodes,
    (node) => ({
      labels: keysOf(node.metadata.labels),
      cordoned: node.spec.unschedulable,
      taints: node.spec.taints?.map(({ key }) => key).sort(),
      kubelet: node.status.nodeInfo.kubeletVersion,
      config: [Config.state, Config.current, Config.desired].map((key) => annotationOf(node, key)),
      ours: keysOf(node.metadata.annotations).filter((key) => /^(slipway|machine\.openshift)\.io/.test(key)),
      conditions: conditionsOf(node),
    }),
  ],
  [api.MachineSets, counts],
  [api.ControlPlaneMachineSets, (set) => ({ ...counts(set), finalizers: set.metadata.finalizers })],
  [api.MachineConfigPools, named(counts)],
  [api.MachineConfigs, named(() => ({}))],
  [api.ClusterOperators, named((one) => ({ versions: one.status?.versions, conditions: conditionsOf(one) }))],
  [
    api.ClusterVersions,
    (one) => ({
      history: one.status?.history.map(({ state, image }) => `${state} ${image}`),
      conditions: conditionsOf(one),
    }),
  ],
  [api.Secrets, ({ type }) => type],
  [api.Csrs, ({ status }) => (status.certificate ? undefined : 'pending')],
  [api.Deployments, named(({ spec, status }) => [spec.template.spec.containers[0].image, status.availableReplicas])],
  ...[api.Crds, api.Namespaces, api.ClusterRoles, api.ClusterRoleBindings, api.Roles, api.RoleBindings].map((kind) => [
    kind,
    ({ metadata }) => metadata.name,
    { labelSelector: MANAGED },
  ]),
];

export async function endState(client, dir) {
  const kinds = GISTS.map(async ([kind, gist, scope]) => {
    const { items } = await client.list(kind, scope);
    return [kind.plural, items.flatMap((object) => JSON.stringify(gist(object)) ?? []).sort()];
  });
  const count = (...path) => readdirSync(join(dir, 'state', ...path)).length;
  return {
    ...Object.fromEntries(await Promise.all(kinds)),
    instances: count('platform', 'instances'),
    hosts: count('platform', 'status'),
    disks: count('disks'),
  };
}
