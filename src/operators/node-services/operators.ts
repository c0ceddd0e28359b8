import { findCondition, isTrue } from '../../api/conditions.ts';
import type { Node } from '../../api/core.ts';
import { Label, NodeCondition } from '../../api/names.ts';
import { ClusterRoles, Nodes } from '../../api/resources.ts';
import { MINUTE } from '../../system/duration.ts';
import { wanted } from '../runtime/keep-applied.ts';
import { type Assessment, type Check, type Operator, working } from '../runtime/operator.ts';
import { bindClusterRole } from '../runtime/rbac.ts';
import { PERMISSIONS } from './permissions.ts';

/** A node's services start a little after its kubelet, and are restarted when they end. */
const RESTART_ALLOWANCE = MINUTE;

/** Sums up what the agents of the Ready nodes say of one service. A node that is down is another operator's news. */
function assessService(what: string, type: string, all: readonly Node[], now: number): Assessment {
  const real = all.filter(({ metadata }) => metadata.labels?.[Label.nodeKind] === 'real');
  const nodes = real.filter(({ status }) => isTrue(status?.conditions, 'Ready'));
  if (nodes.length === 0) return working('NoRealNodes', `No Ready node runs containers, so none needs ${what}`);

  const failing = nodes.filter(({ status }) => !isTrue(status?.conditions, type));
  const fine = working(
    'Checked',
    `${what} works on ${failing.length < nodes.length ? 'the' : 'none of the'} Ready nodes`,
  );
  if (failing.length === 0) return fine;
  const said = ({ metadata, status }: Node): string =>
    `${metadata.name}: ${findCondition(status?.conditions, type)?.message ?? 'its agent has not reported'}`;
  const finding = {
    status: true,
    reason: 'NodesFailing',
    message: `${what} does not work on ${failing.slice(0, 5).map(said).join('; ')}`,
  };
  const since = ({ status }: Node): number =>
    Math.max(
      ...[type, 'Ready'].map(
        (name) => Date.parse(findCondition(status?.conditions, name)?.lastTransitionTime ?? '') || 0,
      ),
    );
  const left = Math.min(...failing.map(since)) + RESTART_ALLOWANCE - now;
  if (left > 0)
    return { ...working('Starting', `${what} is starting on some nodes`), progressing: finding, after: left };
  return {
    available: failing.length < nodes.length ? fine.available : { ...finding, status: false },
    progressing: finding,
    degraded: finding,
  };
}

function serviceCheck(what: string, type: string): Check {
  return {
    name: 'Nodes',
    setup: ({ cache, watch }) => {
      const nodes = watch(cache.informer(Nodes), ({ metadata }) =>
        metadata.labels?.[Label.nodeKind] === 'real' ? ['check'] : [],
      );
      return () => assessService(what, type, nodes.list(), Date.now());
    },
  };
}

/** The agent on each node runs the pod network and CoreDNS; these operators say whether they work. */
export function nodeServiceOperators(): Operator[] {
  const role = 'slipway:node-dns';
  const dnsManifests = [
    wanted(
      ClusterRoles,
      { name: role },
      { rules: [{ apiGroups: [''], resources: ['namespaces'], verbs: ['list', 'watch'] }] },
    ),
    bindClusterRole(role, role, { kind: 'Group', name: 'system:nodes' }),
  ];
  return [
    {
      name: 'network',
      permissions: PERMISSIONS,
      manifests: [],
      controllers: [],
      checks: [serviceCheck('the pod network', NodeCondition.podNetwork)],
    },
    {
      name: 'dns',
      permissions: PERMISSIONS,
      manifests: dnsManifests,
      controllers: [],
      checks: [serviceCheck('DNS', NodeCondition.dns)],
    },
  ];
}
