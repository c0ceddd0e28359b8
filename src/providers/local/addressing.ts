import { addressAt, addressOf, prefixOf, sizeOf } from '../../system/cidr.ts';
import type { Instance } from '../provider.ts';
import type { LocalInstance, NetworkInterface } from './driver.ts';

const FIRST_HOST = 10;
/** Additional networks are cut from the range that is reserved for test equipment, a /19 each. */
const ADDITIONAL_RANGE = '198.18.0.0/15';
const ADDITIONAL_SIZE = 2 ** 13;

/** A host has the same number in each of its networks. Numbers start at 10, and go below it when they run out. */
export function* hostNumbers(machineNetworks: readonly string[]): Generator<number> {
  const last = Math.min(ADDITIONAL_SIZE, ...machineNetworks.map(sizeOf)) - 2;
  for (let number = FIRST_HOST; number <= last; number++) yield number;
  for (let number = 2; number < FIRST_HOST && number <= last; number++) yield number;
}

export function interfacesOf(
  hostNumber: number,
  machineNetworks: readonly string[],
  additional: number,
): NetworkInterface[] {
  const others = Array.from({ length: additional }, (_, index) => [
    `${addressAt(ADDITIONAL_RANGE, index * ADDITIONAL_SIZE)}/19`,
  ]);
  return [machineNetworks, ...others].map((networks, network) => ({
    network,
    cidrs: networks.map((cidr) => `${addressAt(cidr, hostNumber)}/${prefixOf(cidr)}`),
  }));
}

export function addressesOn(interfaces: readonly NetworkInterface[], network: number): string[] {
  return interfaces[network]?.cidrs.map(addressOf) ?? [];
}

export function providerIdOf({ id, fault }: Pick<LocalInstance, 'id' | 'fault'>): string | undefined {
  return fault === 'wrong-address' ? undefined : `local:///${id}`;
}

/** How an instance is known. With `wrong-address` it shows no providerID, and only its second network's address. */
export function identify(instance: LocalInstance): Pick<Instance, 'providerID' | 'addresses' | 'identities'> {
  const { interfaces, hostname, fault } = instance;
  const on = (networks: readonly number[]): Instance['addresses'] => [
    ...networks
      .flatMap((network) => addressesOn(interfaces, network))
      .map((address) => ({ type: 'InternalIP', address })),
    { type: 'Hostname', address: hostname },
    { type: 'InternalDNS', address: hostname },
  ];
  const identities = on(interfaces.map(({ network }) => network));
  return {
    providerID: providerIdOf(instance),
    addresses: fault === 'wrong-address' ? on([1]) : identities,
    identities,
  };
}

export function masterAddresses(instances: readonly LocalInstance[]): string[] {
  return instances.flatMap(({ controlPlane }) => controlPlane?.address ?? []);
}
