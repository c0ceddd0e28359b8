import { type Condition, setConditions, statusOf } from '../../api/conditions.ts';
import type { Node } from '../../api/core.ts';
import { NodeCondition } from '../../api/names.ts';
import { Nodes } from '../../api/resources.ts';
import { type Client, pathOf } from '../../kube/client.ts';
import { messageOf } from '../../system/errors.ts';
import { resolveApiService } from './dns.ts';
import { servicesWork } from './kube-proxy.ts';
import { podCidrsOf } from './network-plan.ts';

async function outcome(type: string, fine: string, check: () => Promise<void>): Promise<Condition> {
  const problem = await check().then(() => undefined, messageOf);
  return {
    type,
    status: statusOf(problem === undefined),
    reason: problem === undefined ? 'Checked' : 'CheckFailed',
    message: problem ?? fine,
  };
}

/**
 * Tries what the kubelet's Ready says nothing about, and puts the results on the Node for the network and dns operators.
 * Gives whether all is well.
 */
export async function checkNode(
  client: Client,
  node: Node,
  routeProblems: readonly string[],
  signal: AbortSignal,
): Promise<boolean> {
  const results = await Promise.all([
    outcome(
      NodeCondition.podNetwork,
      "It has a route to every other node's pods, and kube-proxy has written its rules",
      async () => {
        if (routeProblems[0]) throw new Error(routeProblems[0]);
        if (!(await servicesWork(podCidrsOf(node), signal).catch(() => false)))
          throw new Error('kube-proxy has not written its rules');
      },
    ),
    outcome(NodeCondition.dns, "Its CoreDNS resolves the API's Service", resolveApiService),
  ]);
  const present = node.status?.conditions ?? [];
  if (
    !results.every((result) => present.some(({ type, message }) => type === result.type && message === result.message))
  ) {
    const conditions = setConditions(present, results, Date.now()).filter(({ type }) =>
      results.some((result) => result.type === type),
    );
    // A strategic patch merges conditions by type, and so leaves the kubelet's alone.
    await client.request('PATCH', pathOf(Nodes, node.metadata, 'status'), {
      body: { status: { conditions } },
      contentType: 'application/strategic-merge-patch+json',
    });
  }
  return results.every(({ status }) => status === 'True');
}
