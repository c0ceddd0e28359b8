import type { Connection } from '../kube/connection.ts';
import { kubeconfigText } from '../kube/kubeconfig-text.ts';
import { connectAs } from '../node/control-plane/credentials.ts';
import { readText, writeJson, writePrivate } from '../system/files.ts';
import { type ClusterDirectory, type ClusterRecord, isLocal } from './directory.ts';
import { apiUrl } from './manifests.ts';

/** Writes what users and their tools need in order to reach the cluster, and gives an administrator's connection. */
export async function adminAccess(dir: ClusterDirectory, record: ClusterRecord): Promise<Connection> {
  const { clusterID, infraID, plan, rehearsal } = record;
  const connection = await connectAs(
    { name: 'system:admin', groups: ['system:masters'] },
    apiUrl(record),
    dir.controlPlane,
  );
  // `oc project` writes to the kubeconfig, so one that exists is the user's.
  if (!(await readText(dir.kubeconfig)))
    await writePrivate(dir.kubeconfig, kubeconfigText({ name: plan.name, ...connection }, 'admin', connection));
  const local = isLocal(record) ? { nodes: plan.nodes, rehearsalOf: rehearsal ? plan.platform : undefined } : undefined;
  await writeJson(dir.metadata, { clusterName: plan.name, clusterID, infraID, local });
  return connection;
}
