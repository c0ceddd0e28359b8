import { createPrivateKey } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile, rename, rm, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Client } from '../../kube/client.ts';
import { bearer } from '../../kube/connection.ts';
import { timeOfAge } from '../../pki/expiry.ts';
import { SECOND } from '../../system/duration.ts';
import { writePrivate } from '../../system/files.ts';
import { pause, scoped } from '../../system/waiting.ts';
import { requestCertificate } from '../certificates.ts';
import { AgentClient } from '../control-plane/agent-client.ts';
import { askAny } from '../control-plane/call.ts';
import type { JoinConfig } from '../join-config.ts';
import type { ApiRelay } from './api-relay.ts';
import { HostPath } from './layout.ts';
import { waitFor } from './wait.ts';

/** In a new cluster a token may be valid before the role exists that lets it ask. */
async function mayAskForCertificate(client: Client): Promise<boolean> {
  const resourceAttributes = { verb: 'create', group: 'certificates.k8s.io', resource: 'certificatesigningrequests' };
  const { status } = await client.request<{ status: { allowed: boolean } }>(
    'POST',
    '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
    { body: { spec: { resourceAttributes } } },
  );
  if (!status.allowed) throw new Error('it may not ask for a certificate');
  return true;
}

/**
 * Trades the host's token for the kubelet's first certificate; the kubelet renews it from then on. It could ask for
 * the first one too, but meanwhile it is turned away as anonymous, and its back-off delays the node by seconds.
 */
export async function joinCluster(config: JoinConfig, parent: AbortSignal): Promise<void> {
  if (existsSync(HostPath.clientPem)) return;
  const { server, ca, token } = config;
  await scoped(parent, undefined, async (signal) => {
    const client = new Client({ server, ca, headers: bearer(() => token) }, { signal });
    // Every host asks, of a server that is busy starting.
    await waitFor("the API server to accept this host's token", () => mayAskForCertificate(client), signal, {
      period: 200,
    });
    const { cert, key } = await requestCertificate('client', { client, config, signal });
    await useCertificate('first', cert + key);
  });
}

/** A kubelet renews its certificate by presenting it, which it cannot once that has expired. A master's agent still can. */
export async function renewIfExpired({ ca }: JoinConfig, relay: ApiRelay, signal: AbortSignal): Promise<void> {
  const pem = await readFile(HostPath.clientPem, 'utf8');
  if (Date.now() < timeOfAge(pem, 1)) return;
  const agents = new AgentClient({ ca, cert: pem, key: pem }, signal);
  const key = createPrivateKey(pem).export({ type: 'pkcs8', format: 'pem' }).toString();
  const renew = async (): Promise<boolean> => {
    await pause(SECOND, signal);
    await useCertificate('renewed', (await askAny(await relay.masters(), (host) => agents.renewal(host))) + key);
    return true;
  };
  await waitFor("a master to renew the kubelet's expired certificate", renew, signal);
}

async function useCertificate(name: string, pem: string): Promise<void> {
  const file = join(dirname(HostPath.clientPem), `kubelet-client-${name}.pem`);
  await writePrivate(file, pem);
  await rm(`${file}.link`, { force: true });
  await symlink(file, `${file}.link`);
  await rename(`${file}.link`, HostPath.clientPem);
}
