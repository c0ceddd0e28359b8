// Names that more than one part of Slipway must agree on.

export const MACHINE_NAMESPACE = 'openshift-machine-api';
export const CONSOLE_NAMESPACE = 'openshift-console';
export const CONSOLE_NODE_PORT = 30080;
export const NODE_LEASE_NAMESPACE = 'kube-node-lease';

/** Held by the operators' process. Once it has expired, no condition that they write is current. */
export const OPERATOR_LEASE = { namespace: 'openshift-cluster-version', name: 'slipway-operator' } as const;
/** Holds the install-config, without its secrets, under the key `install-config`. */
export const INSTALL_CONFIG = { namespace: 'kube-system', name: 'cluster-config-v1' } as const;
/** Of the scheduled backups: `data.newest` names the last one, or `data.problem` says why it failed. */
export const BACKUP_STATUS = { namespace: 'kube-system', name: 'backup-status' } as const;
/** `data.status` is `complete` once the control plane is up. */
export const BOOTSTRAP_STATUS = { namespace: 'kube-system', name: 'bootstrap' } as const;

/** The console's `tls.crt` and `tls.key`, and under its user's name the hash of that user's password. */
export const CONSOLE_SECRET = { namespace: CONSOLE_NAMESPACE, name: 'console-access' } as const;
export const CONSOLE_USER = 'kubeadmin';
/** `ca-bundle.crt` is the authority that signed the console's certificate. */
export const INGRESS_CA = { namespace: 'openshift-config-managed', name: 'default-ingress-cert' } as const;

/** A ClusterVersion whose `status.desired.image` starts with this is run by Slipway's operators. */
export const RELEASE_IMAGE_PREFIX = 'slipway/release:';

export const Label = {
  cluster: 'machine.openshift.io/cluster-api-cluster',
  machineRole: 'machine.openshift.io/cluster-api-machine-role',
  machineType: 'machine.openshift.io/cluster-api-machine-type',
  machineSet: 'machine.openshift.io/cluster-api-machineset',
  region: 'machine.openshift.io/region',
  zone: 'machine.openshift.io/zone',
  instanceType: 'machine.openshift.io/instance-type',
  master: 'node-role.kubernetes.io/master',
  controlPlane: 'node-role.kubernetes.io/control-plane',
  worker: 'node-role.kubernetes.io/worker',
  /** On every Node that Slipway booted: `simulated` or `real`. */
  nodeKind: 'slipway.io/node',
} as const;

export const Annotation = {
  /** On a Node: `namespace/name` of its Machine. */
  machine: 'machine.openshift.io/machine',
  /** On a Machine: the provider's word for its instance. Ours are `running`, `stopped` and `error`. */
  instanceState: 'machine.openshift.io/instance-state',
  /** On a Pending CSR: why the approver will not approve it. */
  refused: 'slipway.io/refused',
  /** On a Node: the CSR that gave its kubelet a serving certificate, without which logs and exec fail. */
  servingCertificate: 'slipway.io/serving-certificate',
} as const;

/** What a real node's agent has checked, as conditions of its Node. */
export const NodeCondition = { podNetwork: 'PodNetworkReady', dns: 'DNSReady' } as const;

export const Signer = {
  kubeletClient: 'kubernetes.io/kube-apiserver-client-kubelet',
  kubeletServing: 'kubernetes.io/kubelet-serving',
} as const;

export const NODE_USER_PREFIX = 'system:node:';
/** A joining host is the user `system:bootstrap:<token id>`, in this group. */
export const JOINING_GROUP = 'system:bootstrappers:slipway';
