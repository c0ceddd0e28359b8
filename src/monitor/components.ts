/** OpenShift's tests name the bug tracker's component for each operator, and CI tools key on the whole name. */
const OPERATORS_BY_COMPONENT: Readonly<Record<string, readonly string[]>> = {
  'apiserver-auth': ['authentication'],
  'Bare Metal Hardware Provisioning': ['baremetal'],
  'Cloud Compute': ['cloud-controller-manager', 'control-plane-machine-set', 'machine-api', 'machine-approver'],
  'Cloud Credential Operator': ['cloud-credential'],
  'Cluster Autoscaler': ['cluster-autoscaler'],
  'config-operator': ['config-operator'],
  DNS: ['dns'],
  Etcd: ['etcd'],
  'Image Registry': ['image-registry'],
  'Insights Operator': ['insights'],
  'kube-apiserver': ['kube-apiserver'],
  'kube-controller-manager': ['kube-controller-manager'],
  'kube-scheduler': ['kube-scheduler'],
  'kube-storage-version-migrator': ['kube-storage-version-migrator'],
  'Machine Config Operator': ['machine-config'],
  'Management Console': ['console'],
  Monitoring: ['monitoring'],
  Networking: ['network'],
  'Node Tuning Operator': ['node-tuning'],
  OLM: [
    'marketplace',
    'olm',
    'operator-lifecycle-manager',
    'operator-lifecycle-manager-catalog',
    'operator-lifecycle-manager-packageserver',
  ],
  'openshift-apiserver': ['openshift-apiserver'],
  'openshift-controller-manager': ['openshift-controller-manager'],
  Routing: ['ingress'],
  Samples: ['openshift-samples'],
  'service-ca': ['service-ca'],
  Storage: ['csi-snapshot-controller', 'storage'],
};

export function componentOf(operator: string): string {
  return Object.entries(OPERATORS_BY_COMPONENT).find(([, names]) => names.includes(operator))?.[0] ?? 'Unknown';
}
