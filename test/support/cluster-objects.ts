// The objects of a small, finished cluster, for tests to break one at a time.
import { SnapshotBuilder } from '../../src/evidence/snapshot-builder.ts';

export const NOW = Date.parse('2027-03-01T12:00:00Z');
export const ago = (minutes) => new Date(NOW - minutes * 60_000).toISOString();

const OPERATORS = [
  'authentication',
  'console',
  'etcd',
  'ingress',
  'kube-apiserver',
  'machine-api',
  'machine-config',
  'storage',
];
const LISTED = [
  'Node',
  'Machine',
  'MachineSet',
  'CertificateSigningRequest',
  'ClusterOperator',
  'ClusterVersion',
  'Lease',
];
const MACHINE_API = { apiVersion: 'machine.openshift.io/v1beta1' };
const CONFIG = { apiVersion: 'config.openshift.io/v1' };
const namespace = 'openshift-machine-api';

export function condition(type, status, { minutes = 100, ...rest } = {}) {
  return { type, status, lastTransitionTime: ago(minutes), ...rest };
}

export function lease(name, leaseNamespace, minutes) {
  const spec = { holderIdentity: 'holder', renewTime: ago(minutes), leaseDurationSeconds: 40 };
  return { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata: { name, namespace: leaseNamespace }, spec };
}

/** Only the common name is read from a request, so this holds no more of one than that. */
export function csr(name, node, { serving = false, issued = false, refused, minutes = 1 } = {}) {
  const commonName = `system:node:${node}`;
  const der = Buffer.concat([Buffer.from([0x0c, commonName.length]), Buffer.from(`${commonName}0Y`)]);
  const pem = `-----BEGIN CERTIFICATE REQUEST-----\n${der.toString('base64')}\n-----END CERTIFICATE REQUEST-----\n`;
  return {
    apiVersion: 'certificates.k8s.io/v1',
    kind: 'CertificateSigningRequest',
    metadata: { name, creationTimestamp: ago(minutes), annotations: refused ? { 'slipway.io/refused': refused } : {} },
    spec: {
      request: Buffer.from(pem).toString('base64'),
      signerName: serving ? 'kubernetes.io/kubelet-serving' : 'kubernetes.io/kube-apiserver-client-kubelet',
      username: serving ? commonName : 'system:bootstrap:abc123',
    },
    status: issued ? { conditions: [condition('Approved', 'True')], certificate: 'Y2VydA==' } : {},
  };
}

function host(name, role, ours) {
  const labels = { [`node-role.kubernetes.io/${role}`]: '', ...(ours && { 'slipway.io/node': 'simulated' }) };
  const annotations = ours ? { 'slipway.io/serving-certificate': 'csr' } : {};
  const machineLabels = {
    'machine.openshift.io/cluster-api-machine-role': role,
    ...(role === 'worker' && { 'machine.openshift.io/cluster-api-machineset': 'worker' }),
  };
  return [
    {
      apiVersion: 'v1',
      kind: 'Node',
      metadata: { name, labels, annotations, creationTimestamp: ago(110) },
      spec: {},
      status: { conditions: [condition('Ready', 'True')] },
    },
    {
      ...MACHINE_API,
      kind: 'Machine',
      metadata: { name, namespace, labels: machineLabels, annotations: {}, creationTimestamp: ago(115) },
      spec: {},
      status: { phase: 'Running', nodeRef: { name } },
    },
  ];
}

export class Cluster {
  constructor({ workers = 3, ours = false } = {}) {
    const names = (role, amount) =>
      Array.from({ length: amount }, (_, index) => host(`${role}-${index}`, role, ours)).flat();
    const good = () => [condition('Available', 'True'), condition('Progressing', 'False')];
    this.objects = [
      ...names('master', 3),
      ...names('worker', workers),
      {
        ...MACHINE_API,
        kind: 'MachineSet',
        metadata: { name: 'worker', namespace, generation: 1 },
        spec: { replicas: workers },
        status: { observedGeneration: 1 },
      },
      {
        ...CONFIG,
        kind: 'ClusterVersion',
        metadata: { name: 'version', generation: 1, creationTimestamp: ago(120) },
        status: {
          observedGeneration: 1,
          desired: { version: '1.2.3', image: ours ? 'slipway/release:1.2.3' : 'example.test/release' },
          history: [{ state: 'Completed', completionTime: ago(100) }],
          conditions: [...good(), condition('Failing', 'False')],
        },
      },
      ...OPERATORS.map((name) => ({
        ...CONFIG,
        kind: 'ClusterOperator',
        metadata: { name, creationTimestamp: ago(120) },
        status: {
          versions: [{ name: 'operator', version: '1.2.3' }],
          conditions: [...good(), condition('Degraded', 'False')],
        },
      })),
      ...(ours ? [lease('slipway-operator', 'openshift-cluster-version', 0)] : []),
    ];
  }

  get(kind, name) {
    return this.objects.find((object) => object.kind === kind && object.metadata.name === name);
  }

  add(...objects) {
    this.objects.push(...objects);
    return this;
  }

  remove(kind, name) {
    this.objects = this.objects.filter((object) => object.kind !== kind || (name && object.metadata.name !== name));
    return this;
  }

  edit(kind, name, change) {
    change(this.get(kind, name));
    return this;
  }

  setCondition(kind, name, ...args) {
    const { status } = this.get(kind, name);
    status.conditions = [...(status.conditions ?? []).filter(({ type }) => type !== args[0]), condition(...args)];
    return this;
  }

  /** Takes a machine back to before its Node, `minutes` after it was created. */
  unjoin(name, { minutes = 5, ...status } = {}) {
    return this.remove('Node', name).edit('Machine', name, (machine) => {
      machine.metadata.creationTimestamp = ago(minutes);
      machine.status = { phase: 'Provisioned', ...status };
    });
  }

  snapshot() {
    const builder = new SnapshotBuilder();
    for (const kind of LISTED) builder.listed(kind);
    for (const object of this.objects) builder.object(object, `${object.kind}/${object.metadata.name}`);
    return builder.build();
  }
}

export const namesOf = (refs) => refs.map(({ name }) => name);
export const codesOf = (causes) => causes.map(({ code }) => code);
