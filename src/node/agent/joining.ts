import { existsSync } from 'node:fs';
import { rm, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Client } from '../../kube/client.ts';
import { bearer } from '../../kube/connection.ts';
import { writePrivate } from '../../system/files.ts';
import { scoped } from '../../system/waiting.ts';
import { requestCertificate } from '../certificates.ts';
import type { JoinConfig } from '../join-config.ts';
import { HostPath } from './layout.ts';
import { waitFor } from './wait.ts';

/**
 * Trades the host's token for the kubelet's first certificate; the kubelet renews it from then on. It could ask for
 * the first one too, but meanwhile it is turned away as anonymous, and its back-off delays the node by seconds.
 */
export async function joinCluster(config: JoinConfig, parent: AbortSignal): Promise<void> {
  if (existsSync(HostPath.clientPem)) return;
  const { server, ca, token } = config;
  await scoped(parent, undefined, async (signal) => {
    const client = new Client({ server, ca, headers: bearer(() => token) }, { signal });
    await waitFor("the API server to accept this host's token", () => client.text('/api').then(() => true), signal);
    const { cert, key } = await requestCertificate('client', { client, config, signal });
    const first = join(dirname(HostPath.clientPem), 'kubelet-client-first.pem');
    await writePrivate(first, cert + key);
    await rm(HostPath.clientPem, { force: true });
    await symlink(first, HostPath.clientPem);
  });
}
