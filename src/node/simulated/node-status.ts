import { randomUUID } from 'node:crypto';
import { isTrue, setConditions, statusOf } from '../../api/conditions.ts';
import type { Node } from '../../api/core.ts';
import type { Labels } from '../../api/meta.ts';
import { Nodes } from '../../api/resources.ts';
import type { Controller } from '../../kube/controller.ts';
import { SECOND, timestamp } from '../../system/duration.ts';
import type { JoinConfig } from '../join-config.ts';
import { partAnnotations } from '../update/follower.ts';
import type { SimulatedUpdates } from './updatable.ts';

const RESOURCES = { cpu: '4', memory: '16Gi', 'ephemeral-storage': '120Gi', pods: '250' };
/** A real node is not Ready until it has its pods' subnet. That takes a moment, so this one assumes it for this long. */
const ALLOCATION_TIME = 10 * SECOND;
const NO_SUBNET = 'it has been given no pod subnet: the cluster network may have none left';

interface Identity {
  readonly bootID: string;
  readonly kubeletVersion: string;
}

function statusFor(
  config: JoinConfig,
  identity: Identity,
  obstacle: string | undefined,
  before: Node['status'],
): Node['status'] {
  const [now, ready] = [Date.now(), obstacle === undefined];
  const conditions = [
    { type: 'MemoryPressure', status: 'False', reason: 'KubeletHasSufficientMemory' },
    { type: 'DiskPressure', status: 'False', reason: 'KubeletHasNoDiskPressure' },
    { type: 'PIDPressure', status: 'False', reason: 'KubeletHasSufficientPID' },
    {
      type: 'Ready',
      status: statusOf(ready),
      reason: ready ? 'KubeletReady' : 'KubeletNotReady',
      message: obstacle ?? 'the simulated kubelet is running',
    },
  ].map((condition) => ({ ...condition, lastHeartbeatTime: timestamp(now) }));
  return {
    ...before,
    addresses: [
      ...config.nodeIPs.map((address) => ({ type: 'InternalIP', address })),
      { type: 'Hostname', address: config.nodeName },
    ],
    capacity: { ...before?.capacity, ...RESOURCES },
    allocatable: { ...before?.allocatable, ...RESOURCES },
    conditions: setConditions(before?.conditions, conditions, now),
    nodeInfo: {
      ...identity,
      operatingSystem: 'linux',
      architecture: 'amd64',
      osImage: 'Slipway simulated node',
      containerRuntimeVersion: 'simulated://1',
    },
  };
}

function newNode(config: JoinConfig, identity: Identity, annotations: Labels): Node {
  const { nodeName: name, providerID, taints } = config;
  const labels = {
    'kubernetes.io/hostname': name,
    'kubernetes.io/os': 'linux',
    'kubernetes.io/arch': 'amd64',
    'beta.kubernetes.io/os': 'linux',
    'beta.kubernetes.io/arch': 'amd64',
    ...config.labels,
  };
  return {
    metadata: { name, labels, annotations },
    spec: { providerID, taints: [...taints] },
    status: statusFor(config, identity, undefined, undefined),
  };
}

/** Registers the Node and keeps it Ready. Like a real kubelet, it registers once for each boot. */
export function nodeStatus(config: JoinConfig, rebooted: boolean, host: SimulatedUpdates): Controller {
  const { nodeName: name } = config;
  const bootID = randomUUID();
  return {
    name: `Node ${name}`,
    setup: ({ client, cache, watch, enqueue }) => {
      const nodes = watch(cache.one(Nodes, { name }));
      let registered = false;
      let starting = rebooted;
      enqueue(name);
      return async () => {
        const node = nodes.get(name);
        const identity = { bootID, kubeletVersion: `v${host.kubeletVersion()}` };
        const reported = node?.status?.nodeInfo;
        const isStale = reported?.bootID !== bootID || reported.kubeletVersion !== identity.kubeletVersion;
        const patience = Date.parse(node?.metadata.creationTimestamp ?? '') + ALLOCATION_TIME - Date.now();
        const lacksSubnet = node !== undefined && !node.spec?.podCIDRs;
        const obstacle = starting
          ? 'the simulated kubelet is starting'
          : lacksSubnet && patience <= 0
            ? NO_SUBNET
            : undefined;
        if (!node) {
          if (!registered) nodes.assume(await client.create(Nodes, newNode(config, identity, partAnnotations(host))));
        } else if (isStale || isTrue(node.status?.conditions, 'Ready') !== (obstacle === undefined)) {
          const status = statusFor(config, identity, obstacle, node.status);
          nodes.assume(await client.update(Nodes, { ...node, status }, 'status'));
        }
        registered = true;
        starting = false;
        return lacksSubnet && patience > 0 ? { after: patience } : undefined;
      };
    },
  };
}
