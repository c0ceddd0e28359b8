import type { Pool } from '../plan.ts';
import { itemsOf, type Path } from './field-path.ts';
import type { Findings } from './findings.ts';
import {
  checkAdditionalNetworks,
  type PlatformContext,
  type PlatformPlan,
  planInstanceType,
  remarkUnused,
} from './platform.ts';
import type { OpenStackConfig, OpenStackPoolConfig } from './schema.ts';
import { checkAddress, checkVips } from './vips.ts';
import { invalid } from './wording.ts';

const PATH = ['platform', 'openstack'];
const UNUSED = 'a rehearsal does not contact OpenStack';
const UUID_V4 = /^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/i;

/** Gives only what the section sets, so that it can be laid over the platform's defaults. */
function planPool(section: OpenStackPoolConfig | undefined, path: Path, findings: Findings): Partial<Pool> {
  remarkUnused(section, path, ['type', 'additionalNetworkIDs'], UNUSED, findings);
  const pool = planInstanceType(section?.type, [...path, 'type'], findings);
  if (!section?.additionalNetworkIDs) return pool;

  const listPath = [...path, 'additionalNetworkIDs'];
  const ids = itemsOf(section.additionalNetworkIDs, listPath);
  for (const id of ids.filter(({ item }) => !UUID_V4.test(item))) {
    findings.refuse(id.path, invalid(id.item, 'valid UUID v4 must be specified'));
  }
  if (ids.length > 0) findings.remark('mapped', listPath, 'each becomes a simulated network, and is not looked up');
  return { ...pool, additionalNetworks: checkAdditionalNetworks(ids.length, listPath, findings) };
}

export function planOpenStack(settings: OpenStackConfig, context: PlatformContext): PlatformPlan {
  const { pools, findings } = context;
  checkVips(settings, 'openstack', context);
  for (const key of ['apiFloatingIP', 'ingressFloatingIP', 'lbFloatingIP'] as const) {
    checkAddress(settings[key], [...PATH, key], findings);
  }
  for (const { item, path } of itemsOf(settings.externalDNS, [...PATH, 'externalDNS']))
    checkAddress(item, path, findings);
  remarkUnused(settings, PATH, ['computeFlavor', 'defaultMachinePlatform'], UNUSED, findings);

  const defaults = {
    ...planInstanceType(settings.computeFlavor, [...PATH, 'computeFlavor'], findings),
    ...planPool(settings.defaultMachinePlatform, [...PATH, 'defaultMachinePlatform'], findings),
  };
  const [master, worker] = [pools.master, pools.worker].map(({ config, path }) => ({
    ...defaults,
    ...planPool(config.platform?.openstack, [...path, ...PATH], findings),
  }));
  return { master, worker };
}
