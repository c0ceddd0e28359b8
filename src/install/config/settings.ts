// What becomes of each setting that the plan has no field for. None is dropped in silence.
import { isCollection, type Path, valueAt } from './field-path.ts';
import type { Findings } from './findings.ts';
import type { PoolEntry, Pools } from './pools.ts';
import type { InstallConfig } from './schema.ts';
import { closest, didYouMean, forbidden, invalid } from './wording.ts';

interface Rule {
  readonly fields: readonly string[];
  /** Values that ask for nothing but what Slipway does anyway. */
  readonly harmless?: readonly unknown[];
  /** Why the setting has nothing to act on. */
  readonly unused?: string;
  /** Why it is refused: always or, if the rule also has `unused`, when nodes are real. */
  readonly refused?: string;
  /** Where it is carried out. */
  readonly honoured?: readonly Nodes[];
}

/** Simulated nodes, real local ones, the user's own hosts, or those that the cluster makes. */
type Nodes = 'simulated' | 'real' | 'hosts' | 'cloud';

const NOT_LOCAL = ['hosts', 'cloud'] as const;

const NO_PULLS = 'simulated nodes pull no images and make no outside connections';
const NO_SYSTEM = 'no operating system is installed';
const MACHINE_ARCHITECTURE = process.arch === 'x64' ? 'amd64' : process.arch;

const CLUSTER_RULES: readonly Rule[] = [
  { fields: ['fips'], harmless: [false], refused: "Slipway's binaries are not FIPS-validated" },
  {
    fields: ['capabilities.baselineCapabilitySet'],
    harmless: ['vCurrent'],
    refused: 'Slipway always installs all of its operators',
  },
  {
    fields: ['capabilities.additionalEnabledCapabilities'],
    refused: "Slipway does not have OpenShift's optional capabilities",
  },
  {
    fields: ['featureSet', 'featureGates'],
    harmless: ['Default'],
    refused: 'Slipway has only the default feature set',
  },
  { fields: ['cpuPartitioningMode'], harmless: ['None'], refused: 'Slipway does not partition CPUs' },
  { fields: ['arbiter'], refused: 'Slipway has no arbiter pool, and makes none of its machines' },
  { fields: ['proxy'], honoured: NOT_LOCAL, unused: NO_PULLS, refused: 'real local nodes cannot use a proxy' },
  {
    fields: ['imageDigestSources', 'imageContentSources'],
    honoured: NOT_LOCAL,
    unused: NO_PULLS,
    refused: 'real local nodes cannot use image mirrors',
  },
  {
    fields: ['additionalTrustBundle'],
    honoured: NOT_LOCAL,
    unused: NO_PULLS,
    refused: 'real local nodes cannot be given more trusted certificates',
  },
  {
    fields: ['additionalTrustBundlePolicy'],
    harmless: ['Proxyonly'],
    unused: 'a trust bundle is given to containerd alone',
  },
  { fields: ['pullSecret'], honoured: NOT_LOCAL, unused: 'local nodes pull nothing from a registry' },
  {
    fields: ['sshKey'],
    honoured: ['cloud'],
    unused: 'Slipway puts an SSH key only on the hosts that it makes on OpenStack or bare metal',
  },
  {
    fields: ['publish', 'operatorPublishingStrategy'],
    harmless: ['External'],
    unused: 'Slipway publishes no DNS record or load balancer',
  },
  { fields: ['credentialsMode'], unused: 'Slipway mints no cloud credentials' },
  { fields: ['bootstrapInPlace', 'osImageStream'], unused: NO_SYSTEM },
  { fields: ['metadata.namespace', 'metadata.labels', 'metadata.annotations'], unused: 'only the name is read' },
  { fields: ['networking.ovnKubernetesConfig'], unused: "Slipway's pod network is not OVN" },
  {
    fields: ['networking.clusterNetworkMTU'],
    harmless: [0],
    unused: 'simulated nodes carry no traffic',
    refused: 'the MTU of real nodes cannot be set',
  },
];

const POOL_RULES: readonly Rule[] = [
  {
    fields: ['hyperthreading'],
    harmless: ['Enabled'],
    unused: 'simulated nodes have no processors',
    refused: "Slipway does not change a host's processors",
  },
  {
    fields: ['architecture'],
    harmless: [MACHINE_ARCHITECTURE],
    refused: `Slipway makes only ${MACHINE_ARCHITECTURE} nodes, as this machine is`,
  },
  {
    fields: ['diskSetup'],
    unused: 'simulated nodes have no disks',
    refused: 'Slipway sets up no disks',
  },
  { fields: ['osImageStream'], unused: NO_SYSTEM },
  { fields: ['fencing'], refused: 'Slipway does not fence masters' },
  { fields: ['management'], unused: "Slipway's own Machine API manages every pool" },
];

function isSet(value: unknown): boolean {
  return isCollection(value) ? Object.values(value).some(isSet) : value !== undefined;
}

function applyRules(rules: readonly Rule[], section: object, at: Path, nodes: Nodes, findings: Findings): void {
  for (const { fields, harmless, unused, refused, honoured } of rules) {
    if (honoured?.includes(nodes)) continue;
    for (const field of fields.map((dotted) => dotted.split('.'))) {
      const [value, path] = [valueAt(section, field), [...at, ...field]];
      if (!isSet(value) || harmless?.includes(value)) continue;
      if (refused && (nodes !== 'simulated' || !unused)) findings.refuse(path, forbidden(refused));
      else if (unused) findings.remark('not-exercised', path, unused);
    }
  }
}

function checkNetworkType({ networking = {} }: InstallConfig, findings: Findings): void {
  const key = networking.networkType === undefined ? 'type' : 'networkType';
  const [type, path] = [networking[key], ['networking', key]];
  if (type === undefined) return;
  const meant = closest(type, ['OVNKubernetes']);
  if (type === meant) findings.remark('mapped', path, "OVNKubernetes maps to Slipway's own pod network");
  else if (meant) findings.error(path, invalid(type, `unknown network type${didYouMean(meant)}`));
  else findings.refuse(path, invalid(type, 'this network type is not supported, please use OVNKubernetes'));
}

export function checkSettings(config: InstallConfig, pools: Pools, nodes: Nodes, findings: Findings): void {
  applyRules(CLUSTER_RULES, config, [], nodes, findings);
  for (const pool of Object.values<PoolEntry>(pools)) applyRules(POOL_RULES, pool.config, pool.path, nodes, findings);
  checkNetworkType(config, findings);
}
