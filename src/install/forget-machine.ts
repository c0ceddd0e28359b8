import type { Machine } from '../api/machine.ts';
import { Machines, Nodes, Pods } from '../api/resources.ts';
import type { Client } from '../kube/client.ts';

/** Takes a Machine, its Node and its pods out of the API, past their finalizers and hooks, once their host is known to be gone. */
export async function forgetMachine(client: Client, { metadata, status }: Machine): Promise<void> {
  const name = status?.nodeRef?.name;
  if (name !== undefined) {
    await client.delete(Nodes, { name });
    // Kubernetes would collect these, unless a fresh host took the name first.
    const { items } = await client.list(Pods, { fieldSelector: `spec.nodeName=${name}` });
    for (const pod of items) await client.delete(Pods, pod.metadata, 0);
  }
  await client.patch(Machines, metadata, { metadata: { finalizers: null } });
  await client.delete(Machines, metadata);
}
