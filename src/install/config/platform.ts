import { labelValue } from '../../api/label-value.ts';
import type { ClusterPlan, PlannedInstall, Pool, Role } from '../plan.ts';
import type { Cidr } from './cidr.ts';
import type { Path } from './field-path.ts';
import type { Findings } from './findings.ts';
import type { Pools } from './pools.ts';
import { type InstallConfig, PLATFORMS, type PlatformName } from './schema.ts';
import { forbidden, invalid, required } from './wording.ts';

const INSTALLABLE: readonly PlatformName[] = ['local', 'none', 'openstack', 'baremetal'];
const MAX_ADDITIONAL_NETWORKS = 8;

/** What each platform's rules are given. */
export interface PlatformContext {
  readonly pools: Pools;
  /** Empty if the config's were wrong. */
  readonly machineNetworks: readonly Cidr[];
  readonly findings: Findings;
}

/** What a platform's settings add to the plan. */
export interface PlatformPlan
  extends Partial<Pick<ClusterPlan, 'nodes' | 'faults' | 'apiHost' | 'apiVIP' | 'cloud' | 'simulatedHosts'>>,
    Pick<PlannedInstall, 'cloudSecrets'>,
    Partial<Record<Role, Partial<Pool>>> {}

export function isInstallable(platform: PlatformName | undefined): boolean {
  return INSTALLABLE.some((name) => name === platform);
}

export function choosePlatform(
  config: InstallConfig,
  hasInventory: boolean,
  findings: Findings,
): PlatformName | undefined {
  const [name, second] = PLATFORMS.filter((platform) => config.platform?.[platform]);
  if (second) {
    const detail = `must only specify a single type of platform; cannot use both "${name}" and "${second}"`;
    findings.error(['platform'], invalid(name, detail));
  } else if (!name) {
    if (PLATFORMS.some((platform) => findings.isUnreadable(['platform', platform]))) return undefined;
    findings.error(['platform'], required(`must specify one of the platforms (${PLATFORMS.join(', ')})`));
  } else if (name === 'none') {
    if (!hasInventory && !findings.rehearse) {
      findings.error(
        ['platform', name],
        required('platform none installs on the hosts of an inventory: pass -i INVENTORY, or --rehearse'),
      );
    }
  } else if (hasInventory) {
    findings.error(['platform', name], forbidden('an inventory needs platform none'));
  } else if (!isInstallable(name)) {
    const advice = findings.rehearse ? '' : '; add --rehearse to run this config on simulated local machines';
    findings.refuse(['platform', name], forbidden(`Slipway cannot install on platform ${name} yet${advice}`));
  }
  return name;
}

export function checkAdditionalNetworks(count: number, path: Path, findings: Findings): number {
  if (count <= MAX_ADDITIONAL_NETWORKS) return count;
  findings.error(path, `Too many: ${count}: must have at most ${MAX_ADDITIONAL_NETWORKS} additional networks`);
  return 0;
}

/** Machines show their instance type in a label. */
export function planInstanceType(type: unknown, path: Path, findings: Findings): Pick<Pool, 'instanceType'> {
  if (typeof type !== 'string') return {};
  const instanceType = labelValue(type);
  findings.remark('mapped', path, `shown on the Machines as instance type "${instanceType}"; no such instance is made`);
  return instanceType === '' ? {} : { instanceType };
}

/** Notes each of a section's settings, but for those that the rehearsal does read. */
export function remarkUnused(
  section: object | undefined,
  path: Path,
  used: readonly string[],
  message: string,
  findings: Findings,
): void {
  for (const [key, value] of Object.entries(section ?? {})) {
    const isShown = value !== undefined && !used.includes(key) && /^\w{1,64}$/.test(key);
    if (isShown) findings.remark('not-exercised', [...path, key], message);
  }
}
