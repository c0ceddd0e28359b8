import { join } from 'node:path';
import type { Connection } from '../../kube/connection.ts';
import { kubeconfigText } from '../../kube/kubeconfig-text.ts';
import { issue, type Subject } from '../../pki/certificates.ts';
import { type AuthorityName, readAuthority } from '../../pki/cluster-keys.ts';
import { addressAt } from '../../system/cidr.ts';
import { writePrivate } from '../../system/files.ts';
import type { ControlPlaneConfig } from '../control-plane-config.ts';

const SERVICE_NAMES = [
  'kubernetes',
  'kubernetes.default',
  'kubernetes.default.svc',
  'kubernetes.default.svc.cluster.local',
];
export const FRONT_PROXY_USER = 'front-proxy-client';

export function pkiDir(dataDir: string): string {
  return join(dataDir, 'pki');
}

/** Issues a new client certificate from the cluster's authority. */
export async function connectAs(
  subject: Subject,
  server: string,
  dataDir: string,
): Promise<Required<Pick<Connection, 'server' | 'ca' | 'cert' | 'key'>>> {
  const authority = await readAuthority(pkiDir(dataDir), 'ca');
  return { server, ca: authority.cert, ...(await issue(authority, subject)) };
}

/**
 * Issues what the control plane's processes present, into `pki/`, and gives the operators' connection.
 * A certificate shares a file with its key, so a process that reloads them never reads half of a pair.
 */
export async function issueCredentials({
  dataDir,
  address,
  ports,
  apiNames,
  networks,
}: ControlPlaneConfig): Promise<Connection> {
  const dir = pkiDir(dataDir);
  const pair = async (file: string, authority: AuthorityName, subject: Subject): Promise<void> => {
    const { cert, key } = await issue(await readAuthority(dir, authority), subject);
    await writePrivate(join(dir, `${file}.pem`), cert + key);
  };
  const server = `https://${address}:${ports.api}`;
  const kubeconfig = async (file: string, subject: Subject): Promise<void> => {
    const connection = await connectAs(subject, server, dataDir);
    await writePrivate(
      join(dir, `${file}.kubeconfig`),
      kubeconfigText({ name: 'cluster', ...connection }, file, connection),
    );
  };
  const serviceAddresses = networks.serviceNetworks.map((cidr) => addressAt(cidr, 1));
  const [operator] = await Promise.all([
    connectAs({ name: 'system:slipway-operator', groups: ['system:masters'] }, server, dataDir),
    // It holds the keys of the authority and of all service accounts, so an account for each of its controllers would only slow its start.
    kubeconfig('kube-controller-manager', { name: 'system:kube-controller-manager', groups: ['system:masters'] }),
    kubeconfig('kube-scheduler', { name: 'system:kube-scheduler' }),
    pair('apiserver', 'ca', {
      name: 'kube-apiserver',
      hosts: [...new Set([address, ...apiNames, ...SERVICE_NAMES, ...serviceAddresses])],
    }),
    pair('kubelet-client', 'ca', { name: 'system:kube-apiserver', groups: ['system:masters'] }),
    pair('front-proxy-client', 'front-proxy-ca', { name: FRONT_PROXY_USER }),
  ]);
  return operator;
}
