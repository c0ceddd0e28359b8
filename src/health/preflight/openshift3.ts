// What openshift-ansible does with an inventory when it upgrades to 3.9, 3.10 or 3.11.
import type { Labels } from '../../api/meta.ts';
import { Label } from '../../api/names.ts';
import { matches } from '../../api/selector.ts';
import { cite, citeAll, type Finding, refs } from '../finding.ts';
import type { Report } from '../report.ts';
import type { Fact, Sourced } from '../snapshot.ts';
import { list, subject } from '../wording.ts';
import type { Candidate, Workload } from './facts.ts';
import { findMisfits } from './placement.ts';
import { cordonSettings, placementFindings, removeCordonSettings } from './placement-findings.ts';
import { preflightReport } from './report.ts';
import { compareVersions, type Version } from './versions.ts';

export type Setting<T> = Sourced & { readonly value: T };

export interface InventoryNode extends Fact {
  readonly master: boolean;
  readonly labels: Labels;
  readonly cordonSetting?: Sourced;
  /** From 3.10: the labels of its node group, or nothing if it names no group that exists. */
  readonly groupLabels?: Labels;
}

/** A part of the platform that the playbook deploys. What is absent has its default. */
export interface Component {
  readonly enabled: boolean;
  readonly selector?: Setting<Labels>;
  readonly replicas?: number;
}

export interface OpenShift3Inventory {
  readonly source: string;
  readonly masters: readonly Fact[];
  /** The hosts of the group `nodes`. A master that is not among them runs no pods. */
  readonly nodes: readonly InventoryNode[];
  readonly etcd: readonly Fact[];
  readonly release?: Setting<Version>;
  readonly infraSelector?: Labels;
  readonly components: Readonly<Record<ComponentName, Component>>;
  /** Uses of variables that 3.11 refuses. */
  readonly removed: readonly Sourced[];
  readonly unchecked: readonly string[];
}

export const COMPONENTS = {
  webconsole: {
    kind: 'Deployment',
    namespace: 'openshift-web-console',
    variable: 'openshift_web_console_nodeselector',
  },
  console: { kind: 'Deployment', namespace: 'openshift-console', variable: 'openshift_console_nodeselector' },
  router: { kind: 'DeploymentConfig', namespace: 'default', variable: 'openshift_hosted_router_selector' },
  'docker-registry': { kind: 'DeploymentConfig', namespace: 'default', variable: 'openshift_hosted_registry_selector' },
} as const;
export type ComponentName = keyof typeof COMPONENTS;

const MASTER = { [Label.master]: 'true' };
const COMPUTE = { 'node-role.kubernetes.io/compute': 'true' };
/** From this version on, the playbooks refuse to start if any master is unschedulable. */
const GUARDS_MASTERS: Version = { text: '3.9.30', major: 3, minor: 9, patch: 30, prerelease: '' };

function infraSelectorOf({ infraSelector }: OpenShift3Inventory, to: Version): Labels {
  return infraSelector ?? (to.minor === 9 ? { region: 'infra' } : { 'node-role.kubernetes.io/infra': 'true' });
}

/** An upgrade only ever adds labels, so those of 3.9 are still there in later versions. */
function nodesAfter(inventory: OpenShift3Inventory, to: Version): Candidate[] {
  const infra = Object.entries(infraSelectorOf(inventory, to));
  return inventory.nodes.map((node) => {
    const own = { 'beta.kubernetes.io/os': 'linux', 'kubernetes.io/hostname': node.name, ...node.labels };
    const computes =
      inventory.nodes.length === 1 || (!node.master && infra.every(([key, value]) => node.labels[key] !== value));
    const labels = {
      ...own,
      ...node.groupLabels,
      ...(node.master && MASTER),
      ...(to.minor === 9 && computes && COMPUTE),
    };
    return { ...node, labels, taints: [], cordoned: node.cordonSetting !== undefined };
  });
}

function workloadFor(
  name: ComponentName,
  inventory: OpenShift3Inventory,
  nodes: readonly Candidate[],
  to: Version,
): Workload {
  const { kind, namespace, variable } = COMPONENTS[name];
  const { selector, replicas } = inventory.components[name];
  const onMasters = kind === 'Deployment';
  const nodeSelector = selector?.value ?? (onMasters ? MASTER : infraSelectorOf(inventory, to));
  const matching = nodes.filter(({ labels }) => matches({ matchLabels: nodeSelector }, labels));
  const labelling = `Give enough nodes the label with ${to.minor === 9 ? 'openshift_node_labels' : 'openshift_node_group_name'}`;
  return {
    kind,
    namespace,
    name,
    source: selector?.source ?? inventory.source,
    quote: selector?.quote,
    // There is a router for each node that matches, whether or not it is schedulable.
    replicas: replicas ?? (name === 'router' ? Math.max(1, matching.length) : 1),
    tolerant: replicas === undefined,
    pod: { nodeSelector, hostPorts: name === 'router' ? [{ port: 443, protocol: 'TCP' }] : [] },
    selectorRemedy: `${onMasters && !selector ? 'List the masters in [nodes] too' : labelling}, or set ${selector ? 'another selector' : variable}.`,
  };
}

function masterFindings(nodes: readonly Candidate[], inventory: OpenShift3Inventory, to: Version): Finding[] {
  const masters = new Set(inventory.masters.map(({ name }) => name));
  const cordoned = nodes.filter(({ name, cordoned }) => cordoned && masters.has(name));
  if (cordoned.length === 0) return [];
  const refused = to.minor > 9 || (to.patch !== undefined && compareVersions(to, GUARDS_MASTERS) >= 0);
  return [
    {
      code: 'MastersUnschedulable',
      urgency: refused ? 'act' : 'note',
      message: `${subject('Master', cordoned, 'is|are')} unschedulable: playbooks from ${GUARDS_MASTERS.text} on refuse to start if any master is`,
      remedy: removeCordonSettings(cordoned),
      objects: refs('Node', cordoned),
      evidence: citeAll(cordonSettings(cordoned), () => ''),
    },
  ];
}

function nodeGroupFindings({ nodes }: OpenShift3Inventory, to: Version): Finding[] {
  const lacking = to.minor === 9 ? [] : nodes.filter(({ groupLabels }) => !groupLabels);
  if (lacking.length === 0) return [];
  return [
    {
      code: 'NodeGroupMissing',
      urgency: 'act',
      message: `${subject('Node', lacking, 'has|have')} no node group, which 3.10 and later require`,
      remedy:
        'Set openshift_node_group_name to node-config-master, node-config-infra, node-config-compute or, if you define openshift_node_groups, one of those.',
      objects: refs('Node', lacking),
      evidence: citeAll(lacking, ({ name }) => `${name} names no group of openshift_node_groups`),
      breaks: ['workers'],
    },
  ];
}

function removedFindings({ removed }: OpenShift3Inventory, to: Version): Finding[] {
  if (to.minor < 11 || removed.length === 0) return [];
  return [
    {
      code: 'VariableRemoved',
      urgency: 'act',
      message: `The 3.11 playbooks refuse ${list([...new Set(removed.flatMap(({ quote }) => quote ?? []))])}`,
      remedy:
        'Move labels into openshift_node_groups, and replace openshift_hostname with openshift_kubelet_name_override.',
      objects: [],
      evidence: citeAll(removed, () => ''),
    },
  ];
}

/** An inventory does not say what is installed, but an `openshift_release` that is not the target's is likely to. */
function releaseFindings({ release }: OpenShift3Inventory, to: Version): Finding[] {
  if (release?.value.major !== 3 || release.value.minor === to.minor) return [];
  const { minor, text } = release.value;
  const oldest = to.minor === 9 ? 7 : to.minor - 1;
  const common = { objects: [], evidence: [cite(release, '')] };
  if (minor >= oldest && minor < to.minor) {
    const message = `openshift_release is still ${text}, at which the playbook stops before it changes anything`;
    return [{ ...common, code: 'ReleaseNotRaised', urgency: 'note', message, remedy: `Set it to v3.${to.minor}.` }];
  }
  const message = `${text} to ${to.text} ${minor > to.minor ? 'is a downgrade' : 'skips a version'}`;
  const remedy = `3.${to.minor} is reached from 3.${oldest}. If the cluster is there, correct openshift_release.`;
  return [{ ...common, code: 'IllegalVersionHop', urgency: 'act', message, remedy }];
}

function etcdFindings({ etcd }: OpenShift3Inventory): Finding[] {
  if (etcd.length !== 2) return [];
  return [
    {
      code: 'EtcdCannotSpareMember',
      urgency: 'note',
      message: 'etcd has 2 members, so it has no quorum while either is upgraded',
      remedy: 'Add a third member first, or expect the API to be away meanwhile.',
      objects: refs('EtcdMember', etcd),
      evidence: citeAll(etcd, ({ name }) => `${name} is in the group etcd`),
    },
  ];
}

export function preflightOpenShift3(inventory: OpenShift3Inventory, to: Version): Report {
  const nodes = nodesAfter(inventory, to);
  const workloads = (Object.keys(COMPONENTS) as ComponentName[])
    .filter((name) => inventory.components[name].enabled && (name !== 'console' || to.minor >= 11))
    .map((name) => workloadFor(name, inventory, nodes, to));
  const misfits = findMisfits(workloads, nodes);
  const consoleBlocked = misfits.some(
    ({ workload, obstacle }) => workload.name === 'webconsole' && obstacle === 'cordon',
  );
  const findings = [
    ...releaseFindings(inventory, to),
    ...placementFindings(misfits),
    ...(consoleBlocked ? [] : masterFindings(nodes, inventory, to)),
    ...nodeGroupFindings(inventory, to),
    ...removedFindings(inventory, to),
    ...etcdFindings(inventory),
  ];
  return preflightReport(findings, {
    clear: `Nothing in the inventory stands in the way of an upgrade to ${to.text}`,
    unchecked: [
      ...inventory.unchecked,
      'The running cluster: its version, its free resources, and labels or taints that were set by hand',
    ],
  });
}
