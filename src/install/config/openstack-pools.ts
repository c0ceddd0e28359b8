import type { PoolSettings } from '../openstack/settings.ts';
import type { Pool } from '../plan.ts';
import { itemsOf, type Path } from './field-path.ts';
import type { Findings } from './findings.ts';
import { checkAdditionalNetworks, planInstanceType, remarkUnused } from './platform.ts';
import type { OpenStackPoolConfig } from './schema.ts';
import { forbidden, invalid, required } from './wording.ts';

export const NOT_CONTACTED = 'a rehearsal does not contact OpenStack';
const UUID_V4 = /^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/i;

export function readID(id: string, path: Path, findings: Findings): string {
  if (!UUID_V4.test(id)) findings.refuse(path, invalid(id, 'valid UUID v4 must be specified'));
  return id.toLowerCase();
}

/** Upstream spreads a pool over the entries of such a list. Here a pool's machines are all alike. */
function onlyEntry(list: (string | undefined)[] | undefined, path: Path, findings: Findings): string | undefined {
  const [first, ...others] = new Set(itemsOf(list, path).map(({ item }) => item));
  if (others.length > 0)
    findings.refuse(path, forbidden('a pool takes only one; for workers, add a MachineSet for each further one'));
  return first;
}

function readRootVolume(
  { size, type, types, zones }: NonNullable<OpenStackPoolConfig['rootVolume']>,
  path: Path,
  findings: Findings,
): PoolSettings['rootVolume'] {
  if (!size) findings.refuse([...path, 'size'], required('the size in GiB, at least 1'));
  if (zones?.length)
    findings.refuse(
      [...path, 'zones'],
      forbidden("Nova makes the volume, in the zone that the cloud's settings choose"),
    );
  return { diskSize: size ?? 0, volumeType: onlyEntry([type, ...(types ?? [])], [...path, 'types'], findings) };
}

/** Gives only what the section sets, so that it can be laid over the platform's defaults. */
export function readPool(section: OpenStackPoolConfig, path: Path, findings: Findings): Partial<PoolSettings> {
  const idsOf = (key: 'additionalNetworkIDs' | 'additionalSecurityGroupIDs'): string[] | undefined =>
    section[key] && itemsOf(section[key], [...path, key]).map((id) => readID(id.item, id.path, findings));
  const settings = {
    flavor: section.type,
    zone: onlyEntry(section.zones, [...path, 'zones'], findings),
    networkIDs: idsOf('additionalNetworkIDs'),
    securityGroupIDs: idsOf('additionalSecurityGroupIDs'),
    rootVolume: section.rootVolume && readRootVolume(section.rootVolume, [...path, 'rootVolume'], findings),
    serverGroupPolicy: section.serverGroupPolicy,
  };
  return Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));
}

/** The same for a rehearsal's simulated machines. */
export function rehearsePool(section: OpenStackPoolConfig, path: Path, findings: Findings): Partial<Pool> {
  remarkUnused(section, path, ['type', 'additionalNetworkIDs'], NOT_CONTACTED, findings);
  const pool = planInstanceType(section.type, [...path, 'type'], findings);
  if (!section.additionalNetworkIDs) return pool;

  const listPath = [...path, 'additionalNetworkIDs'];
  const { length } = itemsOf(section.additionalNetworkIDs, listPath);
  if (length > 0) findings.remark('mapped', listPath, 'each becomes a simulated network, and is not looked up');
  return { ...pool, additionalNetworks: checkAdditionalNetworks(length, listPath, findings) };
}
