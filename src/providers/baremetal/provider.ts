// Machines on bare metal. It only claims and releases BareMetalHosts: their controller does the rest.
import ipaddr from 'ipaddr.js';
import * as z from 'zod';
import { type BareMetalHost, hostImage } from '../../api/baremetal.ts';
import { HostAnnotation, HostState, isIn, rebootRequests } from '../../api/host-state.ts';
import type { Machine } from '../../api/machine.ts';
import { isProvisioned } from '../../api/machine-state.ts';
import { keyOf } from '../../api/meta.ts';
import { labelSelector } from '../../api/schema-parts.ts';
import { matches } from '../../api/selector.ts';
import type { ProviderContext } from '../cloud/context.ts';
import { type Instance, InvalidConfiguration, type Provider } from '../provider.ts';
import { parseProviderSpec } from '../read-spec.ts';
import { HostClaims, isAssigned, onItsWay, WAITING_FOR_HOST } from './claims.ts';
import { imageFault, MAX_HOST_NAME } from './host-faults.ts';
import { specOf } from './host-settings.ts';

export const PROVIDER_SPEC_KIND = 'BareMetalMachineProviderSpec';

const providerSpec = z.strictObject({
  kind: z.literal(PROVIDER_SPEC_KIND),
  apiVersion: z.string().optional(),
  metadata: z.unknown().optional(),
  image: z.strictObject(hostImage.shape),
  hostSelector: z.strictObject(labelSelector.shape).optional(),
  /** The Node's address is the one that its host has in these networks. */
  machineNetworks: z.array(z.cidrv4()).optional(),
});

/** The host's addresses. The Node's comes first: one in the machine networks, and the boot NIC's if that is. */
function addressesOf(host: BareMetalHost, networks: readonly string[]): { primary?: string; all: string[] } {
  const bootMac = specOf(host).bootMACAddress?.toLowerCase();
  const nics = (host.status?.hardware?.nics ?? []).toSorted(
    (a, b) => Number(b.mac?.toLowerCase() === bootMac) - Number(a.mac?.toLowerCase() === bootMac),
  );
  const ips = nics.flatMap(({ ip = '' }) => (ipaddr.isValid(ip) ? ip : []));
  const isWithin = (ip: string): boolean =>
    networks.length === 0 || networks.some((cidr) => ipaddr.IPv4.parse(ip).match(ipaddr.IPv4.parseCIDR(cidr)));
  const primary = ips.find((ip) => ipaddr.IPv4.isValid(ip) && isWithin(ip));
  return { primary, all: [...new Set([primary ?? [], ips].flat())] };
}

/** Why an inspected host cannot be a Node, if it cannot. */
export function objectionTo(host: BareMetalHost, networks: readonly string[]): string | undefined {
  if (host.metadata.name.length > MAX_HOST_NAME) return `has a name of more than ${MAX_HOST_NAME} characters`;
  const { primary, all } = addressesOf(host, networks);
  if (primary) return undefined;
  const wanted = networks.length > 0 ? `address in ${networks.join(', ')}` : 'IPv4 address';
  return `has no ${wanted}: its inspection found ${all.join(', ') || 'none'}`;
}

/** A host that is off for the moment of a reboot is no stopped instance. */
function isUp(host: BareMetalHost): boolean {
  const isHeldOff = rebootRequests(host).some((key) => key !== HostAnnotation.reboot);
  const isComingBack = specOf(host).online && !isHeldOff && host.status?.operationalStatus === 'OK';
  return host.status?.poweredOn === true || isComingBack;
}

/** The instance that a provisioned host is. Its ID is the provisioner's, which the first master has before any UID. */
export function instanceOf(host: BareMetalHost, networks: readonly string[]): Instance {
  const { metadata, status } = host;
  const addresses = [
    ...addressesOf(host, networks).all.map((address) => ({ type: 'InternalIP', address })),
    ...['Hostname', 'InternalDNS'].map((type) => ({ type, address: metadata.name })),
  ];
  return {
    providerID: `baremetalhost:///${keyOf(metadata)}/${status?.provisioning.ID}`,
    addresses,
    identities: addresses,
    type: '',
    ...(isUp(host)
      ? { state: 'running' }
      : { state: 'stopped', message: status?.errorMessage || `BareMetalHost ${metadata.name} is powered off` }),
  };
}

function instanceOn(host: BareMetalHost, machine: Machine): Instance | undefined {
  if (isIn(host, HostState.provisioned, HostState.external)) {
    const networks = providerSpec.shape.machineNetworks.safeParse(machine.spec?.providerSpec?.value?.machineNetworks);
    return instanceOf(host, networks.data ?? []);
  }
  if (!isProvisioned(machine)) return isAssigned(host) ? onItsWay(host) : undefined;
  // It has been made again, as from a backup, and may yet turn out to be as it was.
  if (isIn(host, '', HostState.unmanaged, HostState.registering)) throw new Error(onItsWay(host).message);
  return undefined;
}

export function openBareMetal({ client, userData }: ProviderContext): Provider {
  const claims = new HostClaims(client);
  return {
    async find(machine) {
      const host = await claims.hostOf(machine);
      return host && instanceOn(host, machine);
    },
    async create(machine, joinToken) {
      const { image, hostSelector = {}, machineNetworks = [] } = parseProviderSpec(providerSpec, machine);
      const fault = imageFault(image);
      if (fault) throw new InvalidConfiguration(`spec.providerSpec.value.image: ${fault}`);
      const host = await claims.claim(machine, {
        selects: ({ metadata }) => matches(hostSelector, metadata.labels),
        objection: (candidate) => objectionTo(candidate, machineNetworks),
        image,
        userData: async ({ metadata }) => userData(metadata.name, await joinToken()),
      });
      return (host && instanceOn(host, machine)) ?? WAITING_FOR_HOST;
    },
    delete: (machine) => claims.release(machine),
    watch: (listener, signal) => claims.watch(listener, signal),
  };
}
