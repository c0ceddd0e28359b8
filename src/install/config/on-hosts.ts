// Platform `none`: the inventory says how many machines there are, and the config how they reach registries.
import { isIPv4 } from 'node:net';
import { mirrorPrefix } from '../../node/agent/registries.ts';
import type { RegistrySettings } from '../../node/join-config.ts';
import type { Role } from '../plan.ts';
import { itemsOf } from './field-path.ts';
import type { Findings } from './findings.ts';
import { subdomainFault } from './names.ts';
import type { PlatformContext, PlatformPlan } from './platform.ts';
import type { PoolEntry, Pools } from './pools.ts';
import type { InstallConfig } from './schema.ts';
import { forbidden, invalid, required } from './wording.ts';

export type HostCounts = Readonly<Record<Role, number>>;

const PATH = ['platform', 'none'];
const REPOSITORY = /^[a-z\d][a-z\d.-]*(:\d+)?(\/[a-z\d][\w.-]*)*$/i;

export function countHosts(hosts: readonly { role: Role }[]): HostCounts {
  const masters = hosts.filter(({ role }) => role === 'master').length;
  return { master: masters, worker: hosts.length - masters };
}

/** OpenShift asks for 0 workers in such a config whatever their number, so only another number is a contradiction. */
export function withHostCounts(pools: Pools, counts: HostCounts, findings: Findings): Pools {
  const counted = (role: Role): PoolEntry => {
    const { config, path } = pools[role];
    if (config.replicas && config.replicas !== counts[role]) {
      const detail = `the inventory has ${counts[role]} ${role}(s); make them agree, or leave replicas out`;
      findings.error([...path, 'replicas'], invalid(config.replicas, detail));
    }
    return { ...pools[role], replicas: counts[role] };
  };
  return { master: counted('master'), worker: counted('worker') };
}

type NoneConfig = NonNullable<NonNullable<InstallConfig['platform']>['none']>;

function planVip({ apiVIPs, apiLoadBalancer }: NoneConfig, findings: Findings): string | undefined {
  const [vip, other] = itemsOf(apiVIPs, [...PATH, 'apiVIPs']);
  if (!vip) return undefined;
  if (!isIPv4(vip.item)) findings.error(vip.path, invalid(vip.item, 'must be an IPv4 address'));
  if (other) findings.error(other.path, forbidden('there can be only one, since real nodes have no IPv6 yet'));
  if (apiLoadBalancer !== undefined) findings.error(vip.path, forbidden('give apiVIPs or apiLoadBalancer, not both'));
  if (findings.rehearse) findings.remark('not-exercised', vip.path, 'a rehearsal listens on loopback');
  return vip.item;
}

export function planNone(none: NoneConfig, { machineNetworks, findings }: PlatformContext): PlatformPlan {
  const [{ apiLoadBalancer }, apiVIP] = [none, planVip(none, findings)];
  if (apiLoadBalancer !== undefined && !isIPv4(apiLoadBalancer) && subdomainFault(apiLoadBalancer, 253)) {
    findings.error(
      [...PATH, 'apiLoadBalancer'],
      invalid(apiLoadBalancer, 'must be a host name or an IPv4 address, with no port'),
    );
  }
  if (machineNetworks.some(({ family }) => family === 'IPv6'))
    findings.refuse(['networking', 'machineNetwork'], forbidden('real nodes have no IPv6 yet'));
  if (!findings.rehearse) return { nodes: 'real', apiHost: apiLoadBalancer ?? apiVIP, apiVIP };
  if (apiLoadBalancer !== undefined)
    findings.remark('not-exercised', [...PATH, 'apiLoadBalancer'], 'a rehearsal listens on loopback');
  return {};
}

function planMirrors(config: InstallConfig, findings: Findings): RegistrySettings['mirrors'] {
  const entries = (['imageDigestSources', 'imageContentSources'] as const).flatMap((key) =>
    itemsOf(config[key], [key]),
  );
  return entries.flatMap(({ item: { source, mirrors, sourcePolicy }, path }) => {
    const copies = itemsOf(mirrors, [...path, 'mirrors']);
    if (source === undefined) findings.error([...path, 'source'], required('source required'));
    if (sourcePolicy === 'NeverContactSource')
      findings.refuse([...path, 'sourcePolicy'], forbidden('containerd falls back to the source'));
    const named = [...(source === undefined ? [] : [{ item: source, path: [...path, 'source'] }]), ...copies];
    for (const { item, path: at } of named) {
      if (!REPOSITORY.test(item))
        findings.refuse(at, invalid(undefined, 'must be a registry, with or without a repository'));
      else if (source !== undefined && mirrorPrefix(source, item) === undefined) {
        findings.refuse(
          at,
          invalid(item, `containerd cannot rename a repository, so the path must end in that of ${source}`),
        );
      }
    }
    return source === undefined ? [] : { source, mirrors: copies.map(({ item }) => item) };
  });
}

export function planRegistries(
  config: InstallConfig,
  pullSecret: string | undefined,
  findings: Findings,
): RegistrySettings {
  return {
    proxy: config.proxy,
    trustBundle: config.additionalTrustBundle,
    pullSecret,
    mirrors: planMirrors(config, findings),
  };
}
