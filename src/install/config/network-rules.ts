import type { ClusterPlan } from '../plan.ts';
import { networkOf, overlap } from './cidr.ts';
import type { Findings } from './findings.ts';
import { listPath, NETWORK_KINDS, type Network, type Networks } from './networks.ts';
import { forbidden, invalid } from './wording.ts';

const UNROUTABLE = ['127.0.0.0/8', '169.254.0.0/16', '224.0.0.0/3', '::ffff:0:0/96', 'fe80::/10', 'ff00::/8'];
/** The network's own address, the gateway and the last address. */
const UNUSABLE_ADDRESSES = 3;
/** kube-apiserver wants 8 addresses or more and, before 1.34, at most 2^20. A plan must hold for every release. */
const SERVICE_BITS = { fewest: 3, most: 20 };
/** kube-controller-manager splits an IPv6 cluster network into at most 2^16 subnets. */
const MAX_IPV6_SUBNET_BITS = 16;
const MAX_IPV4_HOST_PREFIX = 30;

function reject(network: Network, detail: string, findings: Findings): void {
  findings.error(network.path, invalid(network.text, detail));
}

function additionalNetwork(index: number): string {
  return `198.18.${index * 32}.0/19`;
}

function checkOverlaps(networks: Networks, additional: number, findings: Findings): void {
  // Defaults come first, so that a clash is blamed on a line that the user wrote.
  const all = NETWORK_KINDS.flatMap((kind) => networks[kind]).sort((a, b) => Number(b.isDefault) - Number(a.isDefault));
  const reserved = [
    ...UNROUTABLE.map((text) => ({ cidr: networkOf(text), name: 'the reserved range' })),
    ...Array.from({ length: additional }, (_, index) => ({
      cidr: networkOf(additionalNetwork(index)),
      name: 'the additional network',
    })),
  ];
  for (const network of all) {
    const clash = reserved.find(({ cidr }) => overlap(cidr, network));
    if (clash)
      reject(network, `${network.kind} network must not overlap with ${clash.name} ${clash.cidr.text}`, findings);
    reserved.push({ cidr: network, name: `${network.isDefault ? 'the default ' : ''}${network.kind} network` });
  }
}

/** Kubernetes takes one service and one cluster network of each family, and a local host has one address of each. */
function firstOfEachFamily(list: readonly Network[], findings: Findings): Network[] {
  return list.filter((network, index) => {
    const { kind, family, path } = network;
    if (list.findIndex((other) => other.family === family) === index) return true;
    if (kind === 'machine' && findings.rehearse)
      findings.remark('not-exercised', path, `every simulated machine is on the first ${family} network`);
    else findings.refuse(path, forbidden(`only one ${family} ${kind} network can be used`));
    return false;
  });
}

function checkFamilies(networks: Networks, findings: Findings): void {
  const families = new Set(NETWORK_KINDS.flatMap((kind) => networks[kind].map(({ family }) => family)));
  const [primary] = families;
  for (const kind of NETWORK_KINDS) {
    const list = networks[kind];
    const shown = list.map(({ text }) => text).join(', ');
    const lacking = [...families].find((family) => !list.some((network) => network.family === family));
    if (list[0]?.family !== primary) {
      findings.error(
        listPath(kind),
        invalid(shown, `the first network must be ${primary}, as the first machine network is`),
      );
    } else if (lacking) {
      findings.refuse(
        listPath(kind),
        invalid(shown, `dual-stack IPv4/IPv6 requires an ${lacking} network in this list`),
      );
    }
  }
}

function checkMachineNetwork(network: Network, machines: number, findings: Findings): void {
  const room = Math.max(0, 2 ** network.hostBits - UNUSABLE_ADDRESSES);
  if (room < machines)
    reject(network, `has addresses for ${room} machines beside the gateway, and the pools have ${machines}`, findings);
}

function checkServiceNetwork(network: Network, findings: Findings): void {
  const [shortest, longest] = [SERVICE_BITS.most, SERVICE_BITS.fewest].map(
    (bits) => network.prefix + network.hostBits - bits,
  );
  if (network.hostBits > SERVICE_BITS.most || network.hostBits < SERVICE_BITS.fewest) {
    reject(network, `an ${network.family} service network must be from /${shortest} to /${longest}`, findings);
  }
}

function hostPrefixFault({ family, hostPrefix, prefix, text }: Network): string | undefined {
  if (hostPrefix < prefix) return `cluster network host subnetwork prefix must not be larger size than CIDR ${text}`;
  if (family === 'IPv6')
    return hostPrefix === 64 ? undefined : 'cluster network host subnetwork prefix must be 64 for IPv6 networks';
  return hostPrefix > MAX_IPV4_HOST_PREFIX
    ? `must be at most ${MAX_IPV4_HOST_PREFIX}, to leave addresses for pods`
    : undefined;
}

function checkClusterNetwork(network: Network, machines: number, findings: Findings): void {
  const path = [...network.path.slice(0, -1), 'hostPrefix'];
  if (findings.isUnreadable(path)) return;
  const [fault, subnetBits] = [hostPrefixFault(network), network.hostPrefix - network.prefix];
  if (fault) findings.error(path, invalid(network.hostPrefix, fault));
  else if (network.family === 'IPv6' && subnetBits > MAX_IPV6_SUBNET_BITS) {
    reject(
      network,
      `kube-controller-manager takes no IPv6 cluster network larger than /${network.hostPrefix - MAX_IPV6_SUBNET_BITS}`,
      findings,
    );
  } else if (2 ** subnetBits < machines) {
    const detail = `has ${2 ** subnetBits} subnets of /${network.hostPrefix}, and each of the ${machines} machines needs one; widen it or raise hostPrefix`;
    reject(network, detail, findings);
  }
}

/** The default network is cut into smaller shares where it would otherwise have too few. */
function withRoomFor(machines: number, network: Network): Network {
  const fits = 2 ** (network.hostPrefix - network.prefix) >= machines;
  return fits || !network.isDefault
    ? network
    : { ...network, hostPrefix: network.prefix + Math.ceil(Math.log2(machines)) };
}

/** Checks the networks against each other, against Kubernetes' limits, and against the pools that must fit in them. */
export function planNetworking(
  networks: Networks,
  { machines, additionalNetworks }: { machines: number; additionalNetworks: number },
  findings: Findings,
): ClusterPlan['networking'] {
  checkOverlaps(networks, additionalNetworks, findings);
  if (networks.complete) checkFamilies(networks, findings);

  const machine = firstOfEachFamily(networks.machine, findings);
  const service = firstOfEachFamily(networks.service, findings);
  const cluster = firstOfEachFamily(networks.cluster, findings).map((network) => withRoomFor(machines, network));
  for (const network of machine) checkMachineNetwork(network, machines, findings);
  for (const network of service) checkServiceNetwork(network, findings);
  for (const network of cluster) checkClusterNetwork(network, machines, findings);
  return {
    machineNetworks: machine.map(({ text }) => text),
    serviceNetworks: service.map(({ text }) => text),
    clusterNetworks: cluster.map(({ text, hostPrefix }) => ({ cidr: text, hostPrefix })),
  };
}
