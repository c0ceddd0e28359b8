// What each of OpenShift's operators stands on.
import { type Impact, when } from './finding.ts';

const THROUGH_ROUTES = ['ingress', 'openshift-apiserver'];

/** An operator that is unwell explains those that list it. */
const DEPENDS_ON: Readonly<Record<string, readonly string[]>> = {
  console: ['ingress', 'authentication', 'openshift-apiserver'],
  authentication: [...THROUGH_ROUTES, 'kube-apiserver', 'etcd'],
  monitoring: THROUGH_ROUTES,
  'kube-apiserver': ['etcd'],
  'openshift-apiserver': ['etcd', 'kube-apiserver'],
  'openshift-samples': ['openshift-apiserver'],
  'image-registry': ['openshift-apiserver', 'cloud-credential'],
  'operator-lifecycle-manager-packageserver': ['kube-apiserver', 'openshift-apiserver'],
};

/** With one of these gone altogether, any operator further down this list, or not on it, may fail. */
const FOUNDATION = [
  'network',
  'etcd',
  'kube-apiserver',
  'kube-controller-manager',
  'kube-scheduler',
  'service-ca',
  'dns',
  'openshift-apiserver',
];

const ON_WORKERS =
  /^(ingress|authentication|console|monitoring|image-registry|kube-storage-version-migrator|csi-snapshot-controller|insights|storage|network|openshift-samples)$/;
const ON_MASTERS =
  /^(etcd|kube-.*|openshift-(apiserver|controller-manager)|authentication|console|control-plane-machine-set|.*-packageserver)$/;
const ON_EVERY_NODE = /^(dns|network|machine-config|monitoring|storage|node-tuning|image-registry|ingress)$/;

const NAMESPACES: Readonly<Record<string, string>> = {
  sdn: 'network',
  'ovn-kubernetes': 'network',
  multus: 'network',
  kuryr: 'network',
  apiserver: 'openshift-apiserver',
  'oauth-apiserver': 'authentication',
  'controller-manager': 'openshift-controller-manager',
  'csi-drivers': 'storage',
  samples: 'openshift-samples',
  'web-console': 'console',
};

const POD_NAMES: readonly (readonly [RegExp, string])[] = [
  [/^router-/, 'ingress'],
  [/^(web)?console-/, 'console'],
  [/^(docker|image)-registry-/, 'image-registry'],
  [/^(prometheus|alertmanager|thanos|kube-state-metrics|grafana)/, 'monitoring'],
  [/^oauth-openshift/, 'authentication'],
  [/^(sdn|ovs|ovnkube|multus)-/, 'network'],
  [/^etcd-/, 'etcd'],
  [/^kube-apiserver-/, 'kube-apiserver'],
  [/^kube-controller-manager-/, 'kube-controller-manager'],
  [/^machine-config-/, 'machine-config'],
  [/^machine-api-/, 'machine-api'],
  [/^dns-default/, 'dns'],
];

export function operatorOfPod({ name, namespace }: { name: string; namespace?: string }): string | undefined {
  const stem = /^openshift-(?:cluster-)?(.+?)(?:-operator)?$/.exec(namespace ?? '')?.[1];
  if (stem) return Object.hasOwn(NAMESPACES, stem) ? NAMESPACES[stem] : stem;
  return POD_NAMES.find(([pattern]) => pattern.test(name))?.[1];
}

/** What would explain this operator's trouble, the most telling first. */
export function needsOf(name: string): Impact[] {
  const rank = FOUNDATION.indexOf(name);
  return [
    'status',
    'api',
    ...when(rank < 0 || rank > 2, 'bootstrap'),
    ...when(/^(machine-api|cluster-autoscaler|control-plane-machine-set)$/.test(name), 'machines'),
    ...when(name === 'machine-config', 'pools'),
    ...when(ON_WORKERS.test(name), 'workers'),
    ...when(ON_MASTERS.test(name), 'master'),
    ...when(ON_EVERY_NODE.test(name), 'node'),
    `pods:${name}`,
    `operator:${name}`,
    'network',
    ...(Object.hasOwn(DEPENDS_ON, name) ? (DEPENDS_ON[name] ?? []) : []).map((other): Impact => `operator:${other}`),
    ...(rank < 0 ? FOUNDATION : FOUNDATION.slice(0, rank)).map((other): Impact => `unavailable:${other}`),
  ];
}
