import { pMapIterable } from 'p-map';
import { isTrue } from '../../api/conditions.ts';
import type { Node, Pod } from '../../api/core.ts';
import { keyOf } from '../../api/meta.ts';
import { Label } from '../../api/names.ts';
import { Pods } from '../../api/resources.ts';
import { isStatus } from '../../kube/api-error.ts';
import { type Client, pathOf } from '../../kube/client.ts';
import { MIB } from '../files/limits.ts';
import { reasonOf } from '../live/list-kinds.ts';
import type { GatheredFile } from './archive.ts';
import { scrubText } from './scrub.ts';

const TAIL = { tailLines: 10_000, limitBytes: 16 * MIB, timestamps: true };

interface LogRequest {
  readonly pod: Pod;
  readonly container: string;
  readonly previous: boolean;
}

function logsOf(pod: Pod): LogRequest[] {
  const statuses = [...(pod.status?.initContainerStatuses ?? []), ...(pod.status?.containerStatuses ?? [])];
  return statuses.flatMap(({ name: container, state, lastState }) => [
    ...(state?.running || state?.terminated ? [{ pod, container, previous: false }] : []),
    ...(lastState?.terminated ? [{ pod, container, previous: true }] : []),
  ]);
}

/** The end of each container's log. A node that fails once is not asked again, since each try may take a time-out. */
export async function* podLogs(
  client: Client,
  { pods, nodes }: { pods: readonly Pod[]; nodes: readonly Node[] },
  fail: (what: string) => void,
): AsyncGenerator<GatheredFile> {
  const byName = new Map(nodes.map((node) => [node.metadata.name, node]));
  const givenUp = new Set<string>();
  const giveUp = (node: string, reason: string): void => {
    if (!givenUp.has(node)) fail(`logs of pods on ${node}: ${reason}`);
    givenUp.add(node);
  };

  async function fetchLog({ pod, container, previous }: LogRequest): Promise<GatheredFile | undefined> {
    const { nodeName = '' } = pod.spec;
    const node = byName.get(nodeName);
    // Nothing runs on a simulated node, so it has no logs to miss.
    if (node?.metadata.labels?.[Label.nodeKind] === 'simulated') return undefined;
    if (node && !isTrue(node.status?.conditions, 'Ready')) giveUp(nodeName, 'the node is not Ready');
    if (givenUp.has(nodeName)) return undefined;
    try {
      const log = await client.text(pathOf(Pods, pod.metadata, 'log'), { query: { container, previous, ...TAIL } });
      const folder = `namespaces/${pod.metadata.namespace}/pods/${pod.metadata.name}/${container}/${container}/logs`;
      return { path: `${folder}/${previous ? 'previous' : 'current'}.log`, content: scrubText(log) };
    } catch (error) {
      if (isStatus(error, 403)) fail(`logs of pods in ${pod.metadata.namespace}: ${reasonOf(error)}`);
      else if (isStatus(error, 400, 404)) fail(`log of ${keyOf(pod.metadata)}: ${reasonOf(error)}`);
      else giveUp(nodeName, reasonOf(error));
      return undefined;
    }
  }

  for await (const file of pMapIterable(pods.flatMap(logsOf), fetchLog, { concurrency: 8 })) if (file) yield file;
}
