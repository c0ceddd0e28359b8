import { isIP } from 'node:net';
import { contains, isAddress } from './cidr.ts';
import { itemsOf, type Path } from './field-path.ts';
import type { Findings } from './findings.ts';
import type { PlatformContext } from './platform.ts';
import type { BareMetalConfig, OpenStackConfig } from './schema.ts';
import { invalid, required } from './wording.ts';

type Settings = BareMetalConfig | OpenStackConfig;
type Purpose = 'api' | 'ingress';

export function checkAddress(address: string | undefined, path: Path, findings: Findings): boolean {
  if (address === undefined) return false;
  if (!isAddress(address)) findings.refuse(path, invalid(address, 'not a valid IP'));
  return isAddress(address);
}

function vipsOf(settings: Settings, purpose: Purpose, path: Path): { item: string; path: Path }[] {
  const [listed, single] = [
    itemsOf(settings[`${purpose}VIPs`], [...path, `${purpose}VIPs`]),
    settings[`${purpose}VIP`],
  ];
  return listed.length > 0 || single === undefined ? listed : [{ item: single, path: [...path, `${purpose}VIP`] }];
}

/** Upstream's rules for virtual addresses. A rehearsal uses none, so breaking one does not stop it. */
export function checkVips(settings: Settings, platform: 'baremetal' | 'openstack', context: PlatformContext): void {
  const { machineNetworks, findings } = context;
  const path = ['platform', platform];
  const vips = { api: vipsOf(settings, 'api', path), ingress: vipsOf(settings, 'ingress', path) };
  const needed = platform === 'baremetal' || vips.api.length + vips.ingress.length > 0;
  // The user's own load balancer may stand anywhere, and serve both from one address.
  const managed = settings.loadBalancer?.type !== 'UserManaged';

  for (const purpose of ['api', 'ingress'] as const) {
    const listPath = [...path, `${purpose}VIPs`];
    if (needed && vips[purpose].length === 0) {
      findings.refuse(
        listPath,
        required(`must specify at least one VIP for the ${purpose === 'api' ? 'API' : 'Ingress'}`),
      );
    }
    const valid = vips[purpose].filter((vip) => checkAddress(vip.item, vip.path, findings));
    if (new Set(valid.map(({ item }) => isIP(item))).size < valid.length) {
      findings.refuse(
        listPath,
        invalid(undefined, 'if two VIPs are given, one must be an IPv4 address, the other an IPv6'),
      );
    } else if (managed) {
      for (const vip of valid) {
        if (!machineNetworks.some((network) => contains(network, vip.item))) {
          findings.refuse(vip.path, invalid(vip.item, 'IP expected to be in one of the machine networks'));
        }
        if (purpose === 'api' && vips.ingress.some(({ item }) => item === vip.item)) {
          findings.refuse(vip.path, invalid(vip.item, 'VIP for API must not be one of the Ingress VIPs'));
        }
      }
    }
  }
}
