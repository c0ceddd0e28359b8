import { isIP } from 'node:net';
import { InvalidInput } from '../../system/errors.ts';
import { subdomainFault } from '../config/names.ts';
import type { Remark, Role } from '../plan.ts';
import { PASSWORD_VARIABLE, readConnection, SSH_WORD, type SshConnection } from './connection.ts';
import type { Host, Inventory } from './inventory.ts';
import { readInventory } from './read-inventory.ts';
import { type Form, LABELS, Problems, Settings, SWITCH, textOf } from './settings.ts';
import { INVALID_INVENTORY, type Origin, type Sourced } from './values.ts';

/** A host of the cluster. `file` and `line` are where the inventory gives it its role. */
export interface ClusterHost extends Origin {
  /** Its name in the inventory, which can be any text. */
  readonly name: string;
  readonly role: Role;
  /** A host is schedulable unless this says otherwise. */
  readonly schedulable?: Sourced<boolean>;
  readonly labels?: Sourced<Readonly<Record<string, string>>>;
  readonly nodeName?: Sourced<string>;
  readonly address?: Sourced<string>;
  readonly connection: SshConnection;
}

/** How the nodes of one role are upgraded. */
export interface Rollout {
  /** How many at a time: a count, or a share such as `20%`. */
  readonly serial?: Sourced<number | `${number}%`>;
  readonly maxFailPercentage?: Sourced<number>;
}

export interface ClusterHosts {
  /** The masters, then the workers, each in the inventory's order. */
  readonly hosts: readonly ClusterHost[];
  readonly upgrade: Readonly<Record<Role, Rollout>>;
  readonly remarks: readonly Remark[];
}

/** Groups that mean something to openshift-ansible, and what becomes of their hosts here. */
const OTHER_GROUPS = {
  lb: 'no load balancer is installed on the hosts of this group',
  nfs: 'no NFS server is installed on the hosts of this group',
  glusterfs: 'GlusterFS is not installed',
  glusterfs_registry: 'GlusterFS is not installed',
};
const ROLLOUT_PREFIX = { master: 'openshift_upgrade_control_plane_nodes', worker: 'openshift_upgrade_nodes' };
const LABEL_PART = /^[a-z\d]([\w.-]{0,61}[a-z\d])?$/i;

function isLabel([key, value]: [string, string]): boolean {
  const slash = key.indexOf('/');
  if (slash >= 0 && subdomainFault(key.slice(0, slash), 253)) return false;
  return LABEL_PART.test(key.slice(slash + 1)) && (value === '' || LABEL_PART.test(value));
}

const NODE_LABELS: Form<Record<string, string>> = {
  expected: `${LABELS.expected}, with names and values that Kubernetes allows`,
  read(value) {
    const labels = LABELS.read(value);
    return labels && Object.entries(labels).every(isLabel) ? labels : undefined;
  },
};

const NODE_NAME: Form<string> = {
  expected: 'a DNS name',
  read(value) {
    const name = textOf(value)?.toLowerCase() ?? '';
    return subdomainFault(name, 253) ? undefined : name;
  },
};

const ADDRESS: Form<string> = {
  expected: 'an IP address',
  read: (value) => (typeof value === 'string' && isIP(value) ? value : undefined),
};

const SERIAL: Form<number | `${number}%`> = {
  expected: 'a count of at least 1, or a share from 1% to 100%',
  read(value) {
    const [, count, share] = /^(?:([1-9]\d{0,8})|([1-9]\d?|100)%)$/.exec(textOf(value) ?? '') ?? [];
    if (share) return `${Number(share)}%`;
    return count ? Number(count) : undefined;
  },
};

const PERCENTAGE: Form<number> = {
  expected: 'a whole number from 0 to 100',
  read: (value) => (/^(\d\d?|100)$/.test(textOf(value) ?? '') ? Number(textOf(value)) : undefined),
};

class ClusterReader {
  readonly problems = new Problems();
  readonly remarks = new Problems<Remark>();
  readonly upgrade: Partial<Record<Role, Rollout>> = {};
  readonly #inventory: Inventory;

  constructor(inventory: Inventory) {
    this.#inventory = inventory;
    for (const warning of inventory.warnings) this.remarks.add({ ...warning, kind: 'not-exercised' });
  }

  readHost(host: Host, origin: Origin, role: Role): ClusterHost {
    const settings = new Settings(this.#inventory.variablesOf(host), this.problems);
    const clusterHost: ClusterHost = {
      ...origin,
      name: host.name,
      role,
      schedulable: settings.get(SWITCH, 'openshift_schedulable'),
      labels: settings.get(NODE_LABELS, 'openshift_node_labels'),
      nodeName: settings.get(NODE_NAME, 'openshift_kubelet_name_override', 'openshift_hostname'),
      address: settings.get(ADDRESS, 'openshift_ip'),
      connection: readConnection({ ...host.origin, value: host.name }, settings),
    };
    if (!SSH_WORD.read(clusterHost.connection.host.value)) {
      this.#refuse(host.origin, '', `a host without ansible_host must be named by ${SSH_WORD.expected}`);
    }
    this.#readRollout(settings, role);
    this.#accountForRest(settings);
    return clusterHost;
  }

  checkGroups(masters: ReadonlyMap<Host, Origin>): void {
    const members = (group: string): Map<Host, Origin> => this.#inventory.membersOf(group);
    const etcd = members('etcd');
    for (const [host, origin] of etcd) {
      if (!masters.has(host))
        this.#refuse(origin, 'etcd', 'etcd runs on the masters only; list just those in this group');
    }
    for (const [host, origin] of masters) {
      if (etcd.size === 0 || etcd.has(host)) continue;
      this.remarks.add({ ...origin, path: 'masters', kind: 'mapped', message: 'every master runs etcd, this one too' });
    }
    for (const group of ['new_masters', 'new_etcd']) {
      for (const origin of members(group).values())
        this.#refuse(origin, group, 'list every master in the group masters');
    }
    for (const [group, message] of Object.entries(OTHER_GROUPS)) {
      const [origin] = members(group).values();
      if (origin) this.remarks.add({ ...origin, path: group, kind: 'not-exercised', message });
    }
  }

  checkUnique(hosts: readonly ClusterHost[], field: 'nodeName' | 'address', what: string): void {
    const seen = new Set<string>();
    for (const { [field]: setting } of hosts) {
      if (!setting) continue;
      if (seen.has(setting.value)) this.#refuse(setting, '', `two hosts have the ${what} ${setting.value}`);
      seen.add(setting.value);
    }
  }

  #readRollout(settings: Settings, role: Role): void {
    const read = (prefix: string): Rollout => ({
      serial: settings.get(SERIAL, `${prefix}_serial`),
      maxFailPercentage: settings.get(PERCENTAGE, `${prefix}_max_fail_percentage`),
    });
    const rollout = { master: read(ROLLOUT_PREFIX.master), worker: read(ROLLOUT_PREFIX.worker) }[role];
    const first = (this.upgrade[role] ??= rollout);
    for (const field of ['serial', 'maxFailPercentage'] as const) {
      const setting = rollout[field] ?? first[field];
      if (setting && rollout[field]?.value !== first[field]?.value) {
        this.#refuse(setting, '', `this upgrade setting must be the same for every ${role}; set it for a group`);
      }
    }
  }

  #accountForRest(settings: Settings): void {
    for (const [path, { file, line }] of settings.unread()) {
      if (PASSWORD_VARIABLE.test(path)) {
        this.#refuse({ file, line }, path, 'Slipway uses no passwords; use an SSH key, and sudo with NOPASSWD');
      } else if (/^(openshift|osm|os|oreg|ansible)_/.test(path)) {
        this.remarks.add({ file, line, path, kind: 'not-exercised', message: 'Slipway does not use this variable' });
      }
    }
  }

  #refuse({ file, line }: Origin, path: string, message: string): void {
    this.problems.add({ file, line, path, message });
  }
}

/** The cluster that an inventory describes. Throws an InvalidInput with everything that an install cannot honour. */
export async function readClusterHosts(...sources: [string, ...string[]]): Promise<ClusterHosts> {
  const inventory = await readInventory(sources);
  const reader = new ClusterReader(inventory);
  const masters = inventory.membersOf('masters');
  const nodes = new Map([...inventory.membersOf('nodes'), ...inventory.membersOf('new_nodes')]);
  const hosts = [
    ...[...masters].map(([host, origin]) => reader.readHost(host, origin, 'master')),
    ...[...nodes]
      .filter(([host]) => !masters.has(host))
      .map(([host, origin]) => reader.readHost(host, origin, 'worker')),
  ];
  if (masters.size === 0) reader.problems.add({ file: sources[0], path: 'masters', message: 'the group has no host' });
  reader.checkGroups(masters);
  reader.checkUnique(hosts, 'nodeName', 'node name');
  reader.checkUnique(hosts, 'address', 'address');
  const problems = reader.problems.list();
  if (problems.length > 0) throw new InvalidInput(INVALID_INVENTORY, problems);
  return { hosts, upgrade: { master: {}, worker: {}, ...reader.upgrade }, remarks: reader.remarks.list() };
}
