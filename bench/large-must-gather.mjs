// Writes the must-gather of a large, healthy cluster. Every Pod and Event is in a platform namespace, so none of them
// can be passed over by its path.
import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { dump } from 'js-yaml';

const CREATED = '2027-01-01T08:00:00Z';
const SEEN = '2027-01-01T11:59:00Z';
const MACHINE_NAMESPACE = 'openshift-machine-api';
const CUSTOM_KINDS = [
  ['config.openshift.io', 'v1', 'ClusterOperator', 'Cluster', ['co']],
  ['machine.openshift.io', 'v1beta1', 'Machine', 'Namespaced', []],
];
const NAMESPACES = 40;
const OPERATORS = ['authentication', 'console', 'dns', 'etcd', 'ingress', 'kube-apiserver', 'machine-api', 'network'];

const times = (amount, make) => Array.from({ length: amount }, (_, index) => make(index));
const hex = (seed, length) =>
  (Math.imul(seed + 1, 0x9e3779b1) >>> 0).toString(16).padStart(8, '0').repeat(8).slice(0, length);
const uid = (seed) => [8, 4, 4, 4, 12].map((length) => hex(seed * length, length)).join('-');
const image = (seed) => `registry.example.test/platform/release@sha256:${hex(seed, 64)}`;
const nodeName = (index) => `ip-10-0-${index >> 8}-${index & 255}.compute.example.test`;
const namespaceOf = (index) => `openshift-part-${index % NAMESPACES}`;
const roleOf = (index) => (index < 3 ? 'master' : 'worker');
const condition = (type, status, more) => ({ lastTransitionTime: CREATED, ...more, status, type });
const yaml = (value) => dump(value, { seqNoIndent: true, noRefs: true, sortKeys: true });

function object(apiVersion, kind, seed, metadata, body) {
  const stamps = { creationTimestamp: CREATED, resourceVersion: String(10_000 + seed), uid: uid(seed) };
  return { apiVersion, kind, metadata: { ...stamps, ...metadata }, ...body };
}

function node(index) {
  const name = nodeName(index);
  const config = `rendered-${roleOf(index)}-${hex(1, 32)}`;
  const annotations = Object.fromEntries(
    Object.entries({ currentConfig: config, desiredConfig: config, state: 'Done' }).map(([key, value]) => [
      `machineconfiguration.openshift.io/${key}`,
      value,
    ]),
  );
  const labels = { 'kubernetes.io/hostname': name, [`node-role.kubernetes.io/${roleOf(index)}`]: '' };
  const capacity = { cpu: '16', 'ephemeral-storage': '125293548Ki', memory: '64453540Ki', pods: '250' };
  const beat = { lastHeartbeatTime: SEEN, message: 'kubelet is posting its status', reason: 'KubeletReady' };
  const pressures = ['MemoryPressure', 'DiskPressure', 'PIDPressure'].map((type) => condition(type, 'False', beat));
  const status = {
    addresses: [{ address: name, type: 'Hostname' }],
    allocatable: capacity,
    capacity,
    conditions: [...pressures, condition('Ready', 'True', beat)],
    images: times(50, (seed) => ({ names: [image(seed)], sizeBytes: 400_000_000 + seed })),
    nodeInfo: { bootID: uid(index), kubeletVersion: 'v1.34.3', machineID: hex(index, 32) },
  };
  return object(
    'v1',
    'Node',
    index,
    { name, annotations, labels },
    { spec: { providerID: `test:///${index}` }, status },
  );
}

function machine(index) {
  const labels = { 'machine.openshift.io/cluster-api-machine-role': roleOf(index) };
  const metadata = { name: `${roleOf(index)}-${index}`, namespace: MACHINE_NAMESPACE, labels };
  return object('machine.openshift.io/v1beta1', 'Machine', index, metadata, {
    spec: { providerID: `test:///${index}`, providerSpec: { value: { instanceType: 'large', image: image(0) } } },
    status: { phase: 'Running', nodeRef: { kind: 'Node', name: nodeName(index) } },
  });
}

function container(name, seed) {
  return {
    name,
    image: image(seed),
    imagePullPolicy: 'IfNotPresent',
    args: ['--config=/etc/config/config.yaml', '--secure-listen-address=:8443', '--v=2'],
    env: times(10, (index) => ({ name: `SETTING_${index}`, value: hex(seed + index, 20) })),
    ports: [{ containerPort: 8443, name: 'metrics', protocol: 'TCP' }],
    readinessProbe: { failureThreshold: 3, httpGet: { path: '/ready', port: 8443 }, periodSeconds: 10 },
    resources: { requests: { cpu: '10m', memory: '50Mi' } },
    terminationMessagePath: '/dev/termination-log',
    volumeMounts: times(3, (index) => ({ mountPath: `/etc/volume-${index}`, name: `volume-${index}`, readOnly: true })),
  };
}

function pod(index, nodes) {
  const containers = ['server', 'proxy'];
  const ip = `10.128.${index >> 8}.${index & 255}`;
  const network = JSON.stringify([{ name: 'pods', interface: 'eth0', ips: [ip], default: true, dns: {} }], null, 4);
  const metadata = {
    name: `server-${hex(index, 10)}`,
    namespace: namespaceOf(index),
    annotations: { 'k8s.v1.cni.cncf.io/network-status': network },
    labels: { app: 'server', 'pod-template-hash': hex(index % NAMESPACES, 10) },
    ownerReferences: [{ apiVersion: 'apps/v1', controller: true, kind: 'ReplicaSet', name: 'server', uid: uid(0) }],
  };
  const spec = {
    containers: containers.map(container),
    nodeName: nodeName(index % nodes),
    priorityClassName: 'system-cluster-critical',
    serviceAccountName: 'server',
    tolerations: ['not-ready', 'unreachable'].map((key) => ({ effect: 'NoExecute', key: `node.kubernetes.io/${key}` })),
    volumes: times(3, (seed) => ({ configMap: { defaultMode: 420, name: `config-${seed}` }, name: `volume-${seed}` })),
  };
  const status = {
    conditions: ['Initialized', 'Ready', 'ContainersReady', 'PodScheduled'].map((type) => condition(type, 'True')),
    containerStatuses: containers.map((name, seed) => ({
      containerID: `cri-o://${hex(index + seed, 64)}`,
      image: image(seed),
      imageID: image(seed),
      lastState: {},
      name,
      ready: true,
      restartCount: 0,
      state: { running: { startedAt: CREATED } },
    })),
    phase: 'Running',
    podIP: ip,
    startTime: CREATED,
  };
  return object('v1', 'Pod', index, metadata, { spec, status });
}

/** One Event in ten is a warning that the rules read, from a start that is long past. */
function event(index, pods) {
  const { name, namespace } = { name: `server-${hex(index % pods, 10)}`, namespace: namespaceOf(index) };
  const [type, reason, message] =
    index % 10 === 0
      ? [
          'Warning',
          'FailedMount',
          'MountVolume.SetUp failed for volume "volume-0" : timed out waiting for the condition',
        ]
      : ['Normal', 'Pulled', `Container image "${image(0)}" already present on machine`];
  return object(
    'v1',
    'Event',
    index,
    { name: `${name}.${hex(index, 16)}`, namespace },
    {
      count: 1,
      firstTimestamp: CREATED,
      lastTimestamp: CREATED,
      involvedObject: { apiVersion: 'v1', kind: 'Pod', name, namespace, uid: uid(index % pods) },
      source: { component: 'kubelet' },
      message,
      reason,
      type,
    },
  );
}

function configObjects() {
  const config = (kind, name, status) => object('config.openshift.io/v1', kind, 0, { name }, { spec: {}, status });
  const conditions = [
    condition('Available', 'True'),
    condition('Progressing', 'False'),
    condition('Degraded', 'False'),
  ];
  const version = '4.21.0';
  const history = [{ state: 'Completed', startedTime: CREATED, completionTime: CREATED, version }];
  return {
    clusterversions: [config('ClusterVersion', 'version', { conditions, desired: { version }, history })],
    clusteroperators: OPERATORS.map((name) =>
      config('ClusterOperator', name, { conditions, versions: [{ name: 'operator', version }] }),
    ),
  };
}

/** omc knows a custom kind only by its definition. */
function definition([group, version, kind, scope, shortNames]) {
  const names = { kind, plural: `${kind.toLowerCase()}s`, singular: kind.toLowerCase(), shortNames };
  const spec = { group, names, scope, versions: [{ name: version, served: true, storage: true }] };
  return object(
    'apiextensions.k8s.io/v1',
    'CustomResourceDefinition',
    0,
    { name: `${names.plural}.${group}` },
    { spec },
  );
}

/** Gives the number of bytes written. */
export function writeLargeMustGather(root, { nodes = 500, pods = 20_000, events = 50_000 } = {}) {
  let bytes = 0;
  const write = (path, text) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    appendFileSync(join(root, path), text);
    bytes += text.length;
  };
  const writeList = (path, items) =>
    write(path, `---\n${yaml({ apiVersion: 'v1', items, kind: `${items[0].kind}List` })}`);

  write('timestamp', '2027-01-01 12:00:00 +0000 UTC m=+0.1\n');
  for (const crd of CUSTOM_KINDS.map(definition)) {
    write(
      `cluster-scoped-resources/apiextensions.k8s.io/customresourcedefinitions/${crd.metadata.name}.yaml`,
      yaml(crd),
    );
  }
  for (const [plural, items] of Object.entries(configObjects())) {
    writeList(`cluster-scoped-resources/config.openshift.io/${plural}.yaml`, items);
  }
  for (let index = 0; index < nodes; index++) {
    write(`cluster-scoped-resources/core/nodes/${nodeName(index)}.yaml`, yaml(node(index)));
    write(
      `namespaces/${MACHINE_NAMESPACE}/machine.openshift.io/machines/${roleOf(index)}-${index}.yaml`,
      yaml(machine(index)),
    );
  }
  for (let first = 0; first < NAMESPACES; first++) {
    const share = (total, make) => times(total / NAMESPACES, (index) => make(first + index * NAMESPACES));
    writeList(
      `namespaces/${namespaceOf(first)}/core/pods.yaml`,
      share(pods, (index) => pod(index, nodes)),
    );
    writeList(
      `namespaces/${namespaceOf(first)}/core/events.yaml`,
      share(events, (index) => event(index, pods)),
    );
  }
  return bytes;
}
