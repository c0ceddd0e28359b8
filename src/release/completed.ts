import { ClusterVersions } from '../api/resources.ts';
import type { Client } from '../kube/client.ts';

/** The version that a host which joins now must run. There is none until the install has completed. */
export async function completedRelease(client: Client): Promise<string | undefined> {
  const history = (await client.get(ClusterVersions, { name: 'version' }))?.status?.history;
  return history?.find(({ state }) => state === 'Completed')?.version;
}
