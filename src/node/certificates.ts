import type { CertificateSigningRequest } from '../api/core.ts';
import { NODE_USER_PREFIX, Signer } from '../api/names.ts';
import { Csrs } from '../api/resources.ts';
import { awaitObject } from '../kube/await-object.ts';
import type { Client } from '../kube/client.ts';
import type { KeyPair } from '../pki/certificates.ts';
import { createRequest } from '../pki/write-request.ts';
import { MINUTE } from '../system/duration.ts';
import type { JoinConfig } from './join-config.ts';

const PURPOSES = {
  client: { signerName: Signer.kubeletClient, usages: ['digital signature', 'client auth'] },
  serving: { signerName: Signer.kubeletServing, usages: ['digital signature', 'server auth'] },
};
export type Purpose = keyof typeof PURPOSES;

export interface Requester {
  readonly client: Client;
  readonly config: JoinConfig;
  readonly signal: AbortSignal;
}

/** As long as a real kubelet waits before it asks again. */
const APPROVAL_WAIT = 15 * MINUTE;

/** Asks the cluster for a node's certificate with a CSR, as a kubelet does, and waits until it is issued. */
export async function requestCertificate(purpose: Purpose, { client, config, signal }: Requester): Promise<KeyPair> {
  const hosts = purpose === 'serving' ? [config.nodeName, ...config.nodeIPs] : undefined;
  const { request, key } = createRequest({
    name: NODE_USER_PREFIX + config.nodeName,
    groups: ['system:nodes'],
    hosts,
  });
  const asked = await client.create(Csrs, {
    metadata: { name: '', generateName: 'csr-' },
    spec: { ...PURPOSES[purpose], request: Buffer.from(request).toString('base64') },
  });
  const issued = (csr: CertificateSigningRequest): string | undefined => csr.status?.certificate;
  const certificate = await awaitObject(client, Csrs, asked.metadata, issued, {
    signal,
    timeoutMs: APPROVAL_WAIT,
    known: asked,
  });
  return { cert: Buffer.from(certificate, 'base64').toString(), key };
}
