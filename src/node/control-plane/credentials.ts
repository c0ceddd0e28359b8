import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Connection } from '../../kube/connection.ts';
import { kubeconfigText } from '../../kube/kubeconfig-text.ts';
import { issue, type Subject } from '../../pki/certificates.ts';
import { type AuthorityName, readAuthority } from '../../pki/cluster-keys.ts';
import { addressAt } from '../../system/cidr.ts';
import { DAY } from '../../system/duration.ts';
import { writeJson, writePrivate } from '../../system/files.ts';
import { LOOPBACK } from '../../system/ports.ts';
import { httpsUrl } from '../../system/urls.ts';
import type { ControlPlaneConfig } from '../control-plane-config.ts';
import type { Identity } from './call.ts';

const SERVICE_NAMES = [
  'kubernetes',
  'kubernetes.default',
  'kubernetes.default.svc',
  'kubernetes.default.svc.cluster.local',
];
export const ADMINISTRATORS = 'system:masters';
export const OPERATOR_CONNECTION = 'pki/operator.json';
export const FRONT_PROXY_USER = 'front-proxy-client';

export function pkiDir(dataDir: string): string {
  return join(dataDir, 'pki');
}

export function leafLifetime({ certificateLifetime = 365 * DAY }: ControlPlaneConfig): number {
  return certificateLifetime;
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

/** What the operators' process is handed. On a real master it can reach etcd too. */
export interface OperatorConnection extends Connection {
  readonly master?: { readonly address: string; readonly etcd: Identity };
}

export async function operatorConnection(dataDir: string): Promise<OperatorConnection> {
  return JSON.parse(await readFile(join(dataDir, OPERATOR_CONNECTION), 'utf8')) as OperatorConnection;
}

/** What tells a real master's credentials from those of a control plane that stands alone. */
export interface MasterSeat {
  readonly name: string;
  readonly relay: { readonly url: string };
}

/**
 * Issues what the control plane's processes present, into `pki/`.
 * A certificate shares a file with its key, so a process that reloads them never reads half of a pair.
 */
export async function issueCredentials(config: ControlPlaneConfig, seat?: MasterSeat): Promise<void> {
  const { dataDir, address, apiPort, apiNames, apiVIP = address, networks } = config;
  const dir = pkiDir(dataDir);
  const pair = async (file: string, authority: AuthorityName, subject: Subject): Promise<Identity> => {
    const issuer = await readAuthority(dir, authority);
    const { cert, key } = await issue(issuer, subject, leafLifetime(config));
    await writePrivate(join(dir, `${file}.pem`), cert + key);
    return { ca: issuer.cert, cert, key };
  };
  const server = httpsUrl(address, apiPort);
  const kubeconfig = async (file: string, subject: Subject): Promise<void> => {
    const { ca = '' } = await pair(file, 'ca', subject);
    const text = kubeconfigText({ name: 'cluster', server, ca }, file, { pemFile: `${file}.pem` });
    await writePrivate(join(dir, `${file}.kubeconfig`), text);
  };
  const serviceAddresses = networks.serviceNetworks.map((cidr) => addressAt(cidr, 1));
  const [operator, etcd] = await Promise.all([
    pair('operator', 'ca', { name: 'system:slipway-operator', groups: [ADMINISTRATORS] }),
    seat && pair('etcd-client', 'etcd-ca', { name: 'etcd-client' }),
    seat && pair('etcd', 'etcd-ca', { name: seat.name, hosts: [address] }),
    // It holds the keys of the authority and of all service accounts, so an account for each of its controllers would only slow its start.
    kubeconfig('kube-controller-manager', { name: 'system:kube-controller-manager', groups: [ADMINISTRATORS] }),
    kubeconfig('kube-scheduler', { name: 'system:kube-scheduler' }),
    pair('apiserver', 'ca', {
      name: 'kube-apiserver',
      hosts: [...new Set([address, apiVIP, LOOPBACK, ...apiNames, ...SERVICE_NAMES, ...serviceAddresses])],
    }),
    pair('kubelet-client', 'ca', { name: 'system:kube-apiserver', groups: [ADMINISTRATORS] }),
    pair('front-proxy-client', 'front-proxy-ca', { name: FRONT_PROXY_USER }),
  ]);
  // Through the relay, the operators outlast their own host's API server and etcd member.
  const connection = { ...operator, server: seat?.relay.url ?? server, master: etcd && { address, etcd } };
  await writeJson(join(dataDir, OPERATOR_CONNECTION), connection satisfies OperatorConnection);
}
