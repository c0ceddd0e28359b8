import * as z from 'zod';
import { CONSOLE_NODE_PORT } from '../../api/names.ts';
import { MasterPort } from '../../node/control-plane-config.ts';
import { FOUNDING_PORT } from '../../providers/cloud/user-data.ts';
import { Rules, type SecurityGroup, SecurityGroups } from '../../providers/openstack/resources.ts';
import type { Role } from '../plan.ts';
import type { Holdings } from './holdings.ts';
import { nameOf, ROLES } from './settings.ts';

/** All that is reached from outside the cluster. Each asks for a certificate, a token, a key or a password. */
const PUBLIC_PORTS: Readonly<Record<Role, readonly number[]>> = {
  master: [MasterPort.api, MasterPort.agent, FOUNDING_PORT, CONSOLE_NODE_PORT],
  worker: [],
};
/** Neutron gives each new group one for IPv4 and one for IPv6. */
const EGRESS_RULES = 2;

interface Rule {
  readonly protocol?: string;
  readonly port_range_min?: number;
  readonly port_range_max?: number;
  readonly remote_ip_prefix?: string;
  readonly remote_group_id?: string;
}

/**
 * Pod traffic crosses hosts as it is, on any port, so hosts and pods must be open to each other. Pods have a rule of
 * their own, since not every back end counts a port's address pairs among its group's members.
 */
function ingressRules(role: Role, groupIDs: readonly string[], podNetwork: string): Rule[] {
  return [
    ...groupIDs.map((remote_group_id) => ({ remote_group_id })),
    { remote_ip_prefix: podNetwork },
    ...PUBLIC_PORTS[role].map((port) => ({ protocol: 'tcp', port_range_min: port, port_range_max: port })),
  ];
}

export const RULE_COUNT = ROLES.reduce((sum, role) => sum + EGRESS_RULES + ingressRules(role, ROLES, '').length, 0);

function hasRule({ security_group_rules }: SecurityGroup, wanted: Rule): boolean {
  const keys = ['protocol', 'port_range_min', 'remote_ip_prefix', 'remote_group_id'] as const;
  return security_group_rules.some(
    (rule) => rule.direction === 'ingress' && keys.every((key) => (rule[key] ?? undefined) === wanted[key]),
  );
}

/** Makes a security group for each role, and gives the masters'. */
export async function ensureFirewall(holdings: Holdings): Promise<SecurityGroup> {
  const { session, blueprint } = holdings;
  const ensureGroup = (role: Role): Promise<SecurityGroup> =>
    holdings.ensure(SecurityGroups, { name: nameOf(blueprint, role) });
  const groups = { master: await ensureGroup('master'), worker: await ensureGroup('worker') };
  for (const role of ROLES) {
    const group = groups[role];
    const missing = ingressRules(role, [groups.master.id, groups.worker.id], blueprint.podNetwork)
      .filter((rule) => !hasRule(group, rule))
      .map((rule) => ({ ...rule, security_group_id: group.id, direction: 'ingress', ethertype: 'IPv4' }));
    if (missing.length === 0) continue;
    await session.call('network', Rules.path, z.unknown(), {
      method: 'POST',
      purpose: `add rules to security group ${group.name}`,
      body: { security_group_rules: missing },
    });
  }
  return groups.master;
}
