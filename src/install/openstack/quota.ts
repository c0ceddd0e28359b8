// Whether what the cluster still lacks fits in the project's quotas.
import * as z from 'zod';
import { hasStatus } from '../../providers/openstack/http.ts';
import { hasRole, isOwned } from '../../providers/openstack/ownership.ts';
import {
  type Flavor,
  FloatingIPs,
  Networks,
  Ports,
  Routers,
  SecurityGroups,
  Subnets,
} from '../../providers/openstack/resources.ts';
import type { Session } from '../../providers/openstack/session.ts';
import { Exit, SlipwayError } from '../../system/errors.ts';
import type { Role } from '../plan.ts';
import { RULE_COUNT } from './firewall.ts';
import type { Holdings } from './holdings.ts';
import { ROLES } from './settings.ts';

/** By the quota's own name. */
type Amounts = Readonly<Record<string, number>>;
type Quotas = Readonly<Record<string, { limit: number; used: number }>>;

/** The router's and a DHCP server's, which count against the project too. */
const PORTS_OF_A_NETWORK = 2;

const amount = { limit: z.number(), reserved: z.number().default(0) };
/** Among its quotas Nova lists the project's ID. */
const novaQuotas = z.object({
  quota_set: z.record(z.string(), z.object({ ...amount, in_use: z.number() }).or(z.string())),
});
const neutronQuotas = z.object({ quota: z.record(z.string(), z.object({ ...amount, used: z.number() })) });

function sumOverRoles(amountOf: (role: Role) => number): number {
  return ROLES.reduce((sum, role) => sum + amountOf(role), 0);
}

async function computeQuotas(session: Session, projectID: string): Promise<Quotas> {
  const path = `os-quota-sets/${encodeURIComponent(projectID)}/detail`;
  const { quota_set } = await session.call('compute', path, novaQuotas, { purpose: "read the project's quotas" });
  return Object.fromEntries(
    Object.entries(quota_set).flatMap(([name, quota]) =>
      typeof quota === 'string' ? [] : [[name, { limit: quota.limit, used: quota.in_use + quota.reserved }]],
    ),
  );
}

async function networkQuotas(session: Session, projectID: string): Promise<Quotas> {
  const path = `quotas/${encodeURIComponent(projectID)}/details`;
  const { quota } = await session.call('network', path, neutronQuotas, { purpose: "read the project's quotas" });
  return Object.fromEntries(
    Object.entries(quota).map(([name, { limit, used, reserved }]) => [name, { limit, used: used + reserved }]),
  );
}

async function computeNeeds(holdings: Holdings, flavors: Readonly<Record<Role, Flavor>>): Promise<Amounts> {
  const { blueprint } = holdings;
  const [servers, groups] = await Promise.all([holdings.servers(), holdings.serverGroups()]);
  const lacking = (role: Role): number => {
    const made = servers.filter((server) => hasRole(server, role));
    return Math.max(0, blueprint.replicas[role] - made.length);
  };
  return {
    instances: sumOverRoles(lacking),
    cores: sumOverRoles((role) => lacking(role) * flavors[role].vcpus),
    ram: sumOverRoles((role) => lacking(role) * flavors[role].ram),
    server_groups: ROLES.length - groups.length,
    // This limit is for each group, and Nova reports no use of it.
    server_group_members: Math.max(...ROLES.map((role) => (lacking(role) > 0 ? blueprint.replicas[role] : 0))),
  };
}

async function networkNeeds(holdings: Holdings): Promise<Amounts> {
  const { session, blueprint } = holdings;
  const { infraID, machines, replicas, pools, externalNetwork, apiFloatingIP } = blueprint;
  const [networks, subnets, routers, floating, groups, ports] = await Promise.all([
    holdings.owned(Networks),
    holdings.owned(Subnets),
    holdings.owned(Routers),
    holdings.owned(FloatingIPs),
    holdings.owned(SecurityGroups),
    session.listOwn(Ports),
  ]);
  const own = machines ? 0 : 1;
  const machinePorts = sumOverRoles((role) => replicas[role] * (1 + pools[role].networkIDs.length));
  const marked = ports.filter((port) => isOwned(infraID, port));
  const onOwnNetwork = ports.filter(({ network_id }) => networks.some(({ id }) => id === network_id));
  // Neutron makes its own ports before any that Slipway marks.
  const neutronsToCome = marked.length > 0 ? 0 : own * PORTS_OF_A_NETWORK - onOwnNetwork.length;
  return {
    network: own - networks.length,
    subnet: own - subnets.length,
    router: own - routers.length,
    floatingip: Number(externalNetwork !== undefined && apiFloatingIP === undefined) - floating.length,
    security_group: ROLES.length - groups.length,
    security_group_rule: RULE_COUNT - groups.flatMap((group) => group.security_group_rules).length,
    // One more is the VIP's.
    port: machinePorts + 1 - marked.length + neutronsToCome,
  };
}

function shortfalls(needs: Amounts, quotas: Quotas): string[] {
  return Object.entries(needs).flatMap(([name, needed]) => {
    const { limit = -1, used = 0 } = quotas[name] ?? {};
    const fits = needed <= 0 || limit < 0 || used + needed <= limit;
    return fits ? [] : [`${name} needs ${needed} more, with ${used} of ${limit} in use`];
  });
}

export async function requireQuota(holdings: Holdings, flavors: Readonly<Record<Role, Flavor>>): Promise<void> {
  const { session, log } = holdings;
  const { projectID } = await session.login();
  // A cloud may keep its quotas to itself. It still enforces them, and its refusal then reaches the report.
  const unlessHidden = (error: unknown): Quotas => {
    if (!hasStatus(error, 403, 404)) throw error;
    log.warn(`Some quotas are not checked: ${error.message}`);
    return {};
  };
  // The needs come first: listing security groups makes the project's default one, which counts.
  const needs = await Promise.all([computeNeeds(holdings, flavors), networkNeeds(holdings)]);
  const quotas = await Promise.all(
    [computeQuotas, networkQuotas].map((read) => read(session, projectID).catch(unlessHidden)),
  );
  const short = needs.flatMap((amounts, service) => shortfalls(amounts, quotas[service] ?? {}));
  if (short.length === 0) return;
  throw new SlipwayError(
    'QuotaExceeded',
    `the cluster would exceed the quotas of project ${projectID}: ${short.join('; ')}`,
    {
      exit: Exit.infrastructure,
      remedy: 'Raise these quotas, free what is unused, or ask for fewer or smaller machines.',
    },
  );
}
