import { type Cidr, parseCidr } from './cidr.ts';
import { itemsOf, type Path } from './field-path.ts';
import type { Findings } from './findings.ts';
import type { NetworkingConfig } from './schema.ts';
import { forbidden, invalid } from './wording.ts';

export const NETWORK_KINDS = ['machine', 'service', 'cluster'] as const;
export type NetworkKind = (typeof NETWORK_KINDS)[number];

interface Written {
  readonly text: string | undefined;
  readonly path: Path;
  readonly hostPrefix?: number;
  readonly hostSubnetLength?: number;
}

export interface Network extends Cidr {
  readonly kind: NetworkKind;
  /** The field that holds it or, for a default, would hold it. */
  readonly path: Path;
  readonly isDefault: boolean;
  /** The prefix length of each node's share. It matters for cluster networks only. */
  readonly hostPrefix: number;
}

export interface Networks extends Readonly<Record<NetworkKind, readonly Network[]>> {
  /** False if any network had to be left out for being wrong. */
  readonly complete: boolean;
}

const DEFAULTS = { machine: '10.0.0.0/16', service: '172.30.0.0/16', cluster: '10.128.0.0/14' };
const DEFAULT_HOST_PREFIX = { IPv4: 23, IPv6: 64 };
const OLD_KEYS = { machine: 'machineCIDR', service: 'serviceCIDR', cluster: 'clusterNetworks' } as const;
/** Each is compared with every other. */
const MAX_NETWORKS = 64;

export function listPath(kind: NetworkKind): Path {
  return ['networking', `${kind}Network`];
}

function written(
  networking: NetworkingConfig,
  key: `${NetworkKind}Network` | (typeof OLD_KEYS)[NetworkKind],
): Written[] {
  const [value, at] = [networking[key], ['networking', key]];
  if (typeof value === 'string') return [{ text: value, path: at }];
  return itemsOf<string | { cidr?: string }>(value, at).map(({ item, path }) =>
    typeof item === 'string' ? { text: item, path } : { ...item, text: item.cidr, path: [...path, 'cidr'] },
  );
}

function parseNetwork(kind: NetworkKind, entry: Written, isDefault: boolean, findings: Findings): Network[] {
  const { text, path, hostSubnetLength } = entry;
  const cidr = parseCidr(text ?? '');
  if (typeof cidr === 'string') {
    findings.error(path, invalid(text, cidr));
    return [];
  }
  const inOldTerms = hostSubnetLength && cidr.prefix + cidr.hostBits - hostSubnetLength;
  return [
    { ...cidr, kind, path, isDefault, hostPrefix: entry.hostPrefix ?? inOldTerms ?? DEFAULT_HOST_PREFIX[cidr.family] },
  ];
}

/** Reads the three lists of networks, under their present or older keys, with upstream's defaults. */
export function readNetworks(networking: NetworkingConfig, findings: Findings): Networks {
  let complete = true;
  const read = (kind: NetworkKind): Network[] => {
    const [path, oldPath] = [listPath(kind), ['networking', OLD_KEYS[kind]]];
    const [present, old] = [written(networking, `${kind}Network`), written(networking, OLD_KEYS[kind])];
    if (present.length > 0 && old.length > 0) findings.remark('not-exercised', oldPath, `${kind}Network overrides it`);
    const entries = present.length > 0 ? present : old;
    if (entries.length > MAX_NETWORKS)
      findings.error(path, forbidden(`at most ${MAX_NETWORKS} networks may be listed`));

    const wasWrong = [path, oldPath].some((list) => [0, 1].some((index) => findings.isUnreadable([...list, index])));
    const useDefault = entries.length === 0 && !wasWrong;
    const wanted = useDefault ? [{ text: DEFAULTS[kind], path }] : entries.slice(0, MAX_NETWORKS);
    const networks = wanted.flatMap((entry) => parseNetwork(kind, entry, useDefault, findings));
    if (wasWrong || networks.length < wanted.length) complete = false;
    return networks;
  };
  return { machine: read('machine'), service: read('service'), cluster: read('cluster'), complete };
}
