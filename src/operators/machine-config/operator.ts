import { findCondition, isTrue } from '../../api/conditions.ts';
import type { MachineConfigPool } from '../../api/machine-config.ts';
import { groupOf } from '../../api/meta.ts';
import { annotationOf, Config } from '../../api/node-updates.ts';
import {
  ClusterRoles,
  Deployments,
  MachineConfigPools,
  MachineConfigs,
  Namespaces,
  Nodes,
} from '../../api/resources.ts';
import type { ReleaseSupply } from '../../providers/release-supply.ts';
import type { Release } from '../../release/releases.ts';
import { wanted } from '../runtime/keep-applied.ts';
import { type Check, type Finding, type Operator, type Wanted, working } from '../runtime/operator.ts';
import { watchRelease } from '../runtime/operator-release.ts';
import { bindClusterRole } from '../runtime/rbac.ts';
import { drainController } from './drain-controller.ts';
import { BUILT_IN_POOLS, MACHINE_CONFIG, poolController } from './pool-controller.ts';
import { poolsOf } from './pool-rules.ts';
import { PERMISSIONS } from './permissions.ts';

const ROLE = 'slipway:machine-config';

function manifests(): Wanted[] {
  const rule = { apiGroups: [groupOf(MachineConfigs.apiVersion)], resources: [MachineConfigs.plural], verbs: ['get'] };
  const name = 'machine-config-operator';
  const namespace = `openshift-${name}`;
  const labels = { 'k8s-app': name };
  const template = { metadata: { labels }, spec: { containers: [{ name, image: `slipway/${name}` }] } };
  return [
    wanted(ClusterRoles, { name: ROLE }, { rules: [rule] }),
    bindClusterRole(ROLE, ROLE, { kind: 'Group', name: 'system:nodes' }),
    wanted(Namespaces, { name: namespace }),
    // It runs nothing, but `oc adm upgrade status` gives up on a cluster without it.
    wanted(
      Deployments,
      { namespace, name },
      { spec: { replicas: 0, paused: true, selector: { matchLabels: labels }, template } },
    ),
  ];
}

function findingOf(pools: readonly MachineConfigPool[], type: string, reason: string): Finding {
  const lines = pools
    .filter(({ status }) => isTrue(status?.conditions, type))
    .map(({ metadata, status }) => `pool ${metadata.name}: ${findCondition(status?.conditions, type)?.message}`);
  return lines.length > 0
    ? { status: true, reason, message: lines.join('\n') }
    : { status: false, reason: 'AsExpected' };
}

/** Unlike OpenShift's, it reaches a release only when the nodes of every pool have. */
function poolsCheck(installed: Release): Check {
  return {
    name: 'MachineConfigPools',
    setup: (context) => {
      const { cache, watch } = context;
      const pools = watch(cache.informer(MachineConfigPools));
      const configs = watch(cache.informer(MachineConfigs));
      const nodes = watch(cache.informer(Nodes));
      const release = watchRelease(context, MACHINE_CONFIG, installed);
      return () => {
        const { version, image } = release();
        const isCurrent = (name = ''): boolean => configs.get(name)?.metadata.annotations?.[Config.version] === version;
        const reached =
          BUILT_IN_POOLS.every((name) => isCurrent(pools.get(name)?.spec?.configuration?.name)) &&
          nodes.list().every((node) => poolsOf(node, []).length === 0 || isCurrent(annotationOf(node, Config.current)));
        return {
          ...working('AsExpected', 'MachineConfigs are being rendered into their pools'),
          progressing: findingOf(pools.list(), 'Updating', 'PoolUpdating'),
          degraded: findingOf(pools.list(), 'Degraded', 'DegradedPool'),
          reached: reached && image,
        };
      };
    },
  };
}

export function machineConfigOperator(installed: Release, supply: ReleaseSupply | undefined): Operator {
  return {
    name: MACHINE_CONFIG,
    permissions: PERMISSIONS,
    manifests: manifests(),
    controllers: [poolController(installed, supply), drainController],
    checks: [poolsCheck(installed)],
  };
}
