// The command lines of the control plane. Every path is relative to the data folder, in which the processes run.
import { isIPv6 } from 'node:net';
import { LIFETIME } from '../../pki/certificates.ts';
import { ENCRYPTION_CONFIG, SERVICE_ACCOUNT_KEY } from '../../pki/cluster-keys.ts';
import { addressOf } from '../../system/cidr.ts';
import { formatDuration } from '../../system/duration.ts';
import { LOOPBACK } from '../../system/ports.ts';
import { httpsUrl } from '../../system/urls.ts';
import { type ControlPlaneConfig, MasterPort } from '../control-plane-config.ts';
import { FRONT_PROXY_USER, leafLifetime } from './credentials.ts';
import { peerUrl } from './etcd-client.ts';

export type Flags = Readonly<Record<string, string | number | boolean | undefined>>;

export const EGRESS_CONFIG = 'egress.json';

export function commandLine(flags: Flags): string[] {
  return Object.entries(flags).flatMap(([name, value]) => (value === undefined ? [] : [`--${name}=${value}`]));
}

/** A control plane that stands alone needs no port for etcd: its sockets lie in the data folder, which only its owner can enter. */
export const ETCD_SOCKETS = ['etcd.sock:0', 'etcd-peer.sock:0'] as const;
const SOCKET_URLS = { clients: `unix://${ETCD_SOCKETS[0]}`, peers: `unix://${ETCD_SOCKETS[1]}` };

/** Where an etcd listens. `member` is its name if it runs on a real master, and is absent if it stands alone. */
export function etcdPlace(
  { address }: Pick<ControlPlaneConfig, 'address'>,
  member?: string,
): Record<'name' | 'clients' | 'peers', string> {
  if (member === undefined) return { name: 'first', ...SOCKET_URLS };
  return { name: member, clients: httpsUrl(address, MasterPort.etcd), peers: peerUrl(address) };
}

/** A lone member has nobody to wait for, and would otherwise idle for up to a second before electing itself. */
const ALONE: Flags = { 'heartbeat-interval': 20, 'election-timeout': 100 };

const ON_A_NETWORK: Flags = {
  'heartbeat-interval': 100,
  'election-timeout': 1000,
  // A member that comes back from being cut off does not unseat the leader.
  'pre-vote': true,
  // It refuses even a learner while a member is down, which is when one is needed. The etcd operator checks instead.
  'strict-reconfig-check': false,
  ...Object.fromEntries(
    ['', 'peer-'].flatMap((side) => [
      [`${side}cert-file`, 'pki/etcd.pem'],
      [`${side}key-file`, 'pki/etcd.pem'],
      [`${side}trusted-ca-file`, 'pki/etcd-ca.crt'],
      [`${side}client-cert-auth`, 'true'],
    ]),
  ),
};

const ETCD_CLIENT: Flags = {
  'etcd-cafile': 'pki/etcd-ca.crt',
  'etcd-certfile': 'pki/etcd-client.pem',
  'etcd-keyfile': 'pki/etcd-client.pem',
};

export function etcdFlags(config: ControlPlaneConfig, member?: string): Flags {
  const { name, clients, peers } = etcdPlace(config, member);
  return {
    name,
    'data-dir': 'etcd',
    'listen-client-urls': clients,
    'advertise-client-urls': clients,
    'listen-peer-urls': peers,
    'initial-advertise-peer-urls': peers,
    ...(member === undefined ? ALONE : ON_A_NETWORK),
    // Before 3.4.31, a watch that names no version fails without these.
    'experimental-watch-progress-notify-interval': '1s',
    'snapshot-count': 10_000,
    logger: 'zap',
    'log-level': 'warn',
  };
}

export function apiServerFlags(config: ControlPlaneConfig, member?: string): Flags {
  const { address, apiPort, networks, egressSocket } = config;
  return {
    'bind-address': address,
    'advertise-address': address,
    'secure-port': apiPort,
    'tls-cert-file': 'pki/apiserver.pem',
    'tls-private-key-file': 'pki/apiserver.pem',
    'client-ca-file': 'pki/ca.crt',
    'authorization-mode': 'Node,RBAC',
    'enable-admission-plugins': 'NodeRestriction',
    'enable-bootstrap-token-auth': true,
    'allow-privileged': true,
    profiling: false,
    // Its own host's member alone, so that it is ready exactly when that member has a quorum.
    'etcd-servers': etcdPlace(config, member).clients,
    ...(member === undefined ? {} : ETCD_CLIENT),
    'encryption-provider-config': `pki/${ENCRYPTION_CONFIG}`,
    'service-cluster-ip-range': networks.serviceNetworks.join(),
    'service-account-issuer': 'https://kubernetes.default.svc',
    'service-account-key-file': `pki/${SERVICE_ACCOUNT_KEY}`,
    'service-account-signing-key-file': `pki/${SERVICE_ACCOUNT_KEY}`,
    'kubelet-certificate-authority': 'pki/ca.crt',
    'kubelet-client-certificate': 'pki/kubelet-client.pem',
    'kubelet-client-key': 'pki/kubelet-client.pem',
    'kubelet-preferred-address-types': 'InternalIP',
    'proxy-client-cert-file': 'pki/front-proxy-client.pem',
    'proxy-client-key-file': 'pki/front-proxy-client.pem',
    'requestheader-client-ca-file': 'pki/front-proxy-ca.crt',
    'requestheader-allowed-names': FRONT_PROXY_USER,
    'requestheader-username-headers': 'X-Remote-User',
    'requestheader-group-headers': 'X-Remote-Group',
    'requestheader-extra-headers-prefix': 'X-Remote-Extra-',
    'egress-selector-config-file': egressSocket && EGRESS_CONFIG,
    // Endpoints may not hold a loopback address.
    'endpoint-reconciler-type': address === LOOPBACK ? 'none' : 'lease',
    // It goes on serving while it says that it is not ready, so that its clients move to another master first.
    'shutdown-delay-duration': member === undefined ? undefined : '2s',
    // Open watches would otherwise hold up each stop for a minute.
    'shutdown-watch-termination-grace-period': '1s',
  };
}

function clientFlags(name: string): Flags {
  return { kubeconfig: `pki/${name}.kubeconfig`, 'secure-port': 0, 'kube-api-qps': 500, 'kube-api-burst': 1000 };
}

export function controllerManagerFlags(config: ControlPlaneConfig, member?: string): Flags {
  const { networks } = config;
  const masks = networks.clusterNetworks.map(({ cidr, hostPrefix }) => [
    `node-cidr-mask-size-ipv${isIPv6(addressOf(cidr)) ? 6 : 4}`,
    hostPrefix,
  ]);
  return {
    ...clientFlags('kube-controller-manager'),
    // As in OpenShift, no `ttl`: it rewrites every Node as a cluster grows, for a cache that kubelets do not use.
    controllers: '*,tokencleaner,-ttl',
    'root-ca-file': 'pki/ca.crt',
    'service-account-private-key-file': `pki/${SERVICE_ACCOUNT_KEY}`,
    'cluster-signing-cert-file': 'pki/ca.crt',
    'cluster-signing-key-file': 'pki/ca.key',
    // Simulated kubelets do not renew theirs.
    'cluster-signing-duration': formatDuration(member === undefined ? LIFETIME : leafLifetime(config)),
    'allocate-node-cidrs': true,
    'cluster-cidr': networks.clusterNetworks.map(({ cidr }) => cidr).join(),
    'service-cluster-ip-range': networks.serviceNetworks.join(),
    ...(Object.fromEntries(masks) as Flags),
    // Three missed renewals of a node's Lease.
    'node-monitor-grace-period': '30s',
    'node-monitor-period': '2s',
    // Its default lies in /usr, where it would create it.
    'flex-volume-plugin-dir': 'volume-plugins',
  };
}

export function schedulerFlags(): Flags {
  return clientFlags('kube-scheduler');
}
