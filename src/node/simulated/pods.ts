import type { Pod } from '../../api/core.ts';
import { keyOf } from '../../api/meta.ts';
import { Nodes, Pods } from '../../api/resources.ts';
import type { Controller } from '../../kube/controller.ts';
import { writeStatus } from '../../kube/write-status.ts';
import { addressAt, sizeOf } from '../../system/cidr.ts';
import { SECOND } from '../../system/duration.ts';
import { messageOf } from '../../system/errors.ts';
import type { JoinConfig } from '../join-config.ts';
import { hasEnded, simulatedStatus } from './pod-status.ts';

/** Does the real work of a pod, if it has any, until the signal aborts. It throws if that cannot start. */
export type Workload = (pod: Pod, signal: AbortSignal) => Promise<void>;

function freeAddresses(cidrs: readonly string[], pods: readonly Pod[]): string[] {
  const taken = new Set(
    pods.filter((pod) => !hasEnded(pod)).flatMap((pod) => pod.status?.podIPs?.map(({ ip }) => ip) ?? []),
  );
  return cidrs.map((cidr) => {
    for (let offset = 2; offset < sizeOf(cidr) - 1; offset++) {
      if (!taken.has(addressAt(cidr, offset))) return addressAt(cidr, offset);
    }
    throw new Error(`no address is left in ${cidr}`);
  });
}

/** Runs the pods that the scheduler places on the node, and ends those that are deleted or evicted. */
export function podRunner({ nodeName, nodeIPs }: JoinConfig, workload: Workload): Controller {
  return {
    name: `Pods on ${nodeName}`,
    setup: ({ client, cache, watch, signal }) => {
      const pods = watch(cache.informer(Pods, { fieldSelector: `spec.nodeName=${nodeName}` }));
      const nodes = watch(cache.one(Nodes, { name: nodeName }), () => pods.list().map((pod) => keyOf(pod.metadata)));
      const started = new Map<string, AbortController>();
      signal.addEventListener('abort', () => started.forEach((life) => life.abort()), { once: true });

      function stop(key: string): void {
        started.get(key)?.abort();
        started.delete(key);
      }

      async function start(key: string, pod: Pod): Promise<string | undefined> {
        if (started.has(key)) return undefined;
        const life = new AbortController();
        started.set(key, life);
        try {
          await workload(pod, life.signal);
          return undefined;
        } catch (error) {
          stop(key);
          return messageOf(error);
        }
      }

      return async (key) => {
        const pod = pods.get(key);
        if (!pod || pod.metadata.deletionTimestamp || hasEnded(pod)) {
          stop(key);
          if (pod?.metadata.deletionTimestamp) await client.delete(Pods, pod.metadata, 0);
          return undefined;
        }
        const cidrs = nodes.get(nodeName)?.spec?.podCIDRs;
        if (!cidrs) return undefined;
        const held = pod.spec.hostNetwork ? nodeIPs : pod.status?.podIPs?.map(({ ip }) => ip);
        const podIPs = held ?? freeAddresses(cidrs, pods.list());
        const failure = await start(key, pod);
        await writeStatus(
          client,
          pods,
          pod,
          simulatedStatus(pod, { hostIPs: nodeIPs, podIPs, failure, now: Date.now() }),
        );
        return failure === undefined ? undefined : { after: 2 * SECOND };
      };
    },
  };
}
