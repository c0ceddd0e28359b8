import type { Signature } from './signature.ts';

/** Errors of a cluster that exists, each of which points at one thing to put right. */
export const CLUSTER_SIGNATURES: readonly Signature[] = [
  {
    code: 'DrainBlocked',
    pattern:
      /violate the pod'?s disruption budget|failed to drain node|: Drain failed|error when (evicting|waiting for) pod|unable to drain node|drain did not complete/i,
    headline: 'A drain is blocked',
    remedy:
      'Act if it persists: give the workload another replica or relax its disruption budget. Find it with: oc get pdb -A',
    names: ['Pod', /when (?:evicting|waiting for) pods?[/ ]\\*"([\w.-]+)/g],
    root: true,
    breaks: ['drain', 'pools'],
  },
  {
    code: 'ConfigDrift',
    pattern: /(content|mode) mismatch for file|unexpected on-disk state|expected target osImageURL/,
    headline: "A node's disk differs from its machine config",
    remedy:
      'Put the file back, or have the node take its config again: oc debug node/NAME -- touch /host/run/machine-config-daemon-force',
    root: true,
    breaks: ['node-config', 'pools'],
  },
  {
    code: 'RenderedConfigMissing',
    pattern: /machineconfig\S* \\*"rendered-[\w-]+\\*" not found/i,
    headline: "A node's rendered machine config does not exist",
    remedy: "Compare the node's currentConfig annotation with oc get mc, and restore the config that is missing.",
    root: true,
    breaks: ['node-config', 'pools'],
  },
  {
    code: 'NodeConfigDegraded',
    pattern:
      /Marking (Degraded|Unreconcilable) due to|can't reconcile config|failed to update OS to|error running rpm-ostree|Failed to render configuration for pool/,
    headline: 'A machine config cannot be applied',
    remedy: 'Correct or remove the MachineConfig, or clear what the error names on the node: oc describe mcp',
    root: true,
    breaks: ['node-config', 'pools'],
  },
  {
    code: 'CertificateExpired',
    pattern: /certificate has expired|client certificate.{0,40} (is|has) expired|tls: expired certificate/,
    headline: 'A certificate has expired, or a clock is wrong',
    remedy:
      "Check the hosts' clocks. After a long shutdown, approve the kubelets' requests (oc get csr). In an install, make new Ignition files: they last 24 hours.",
    root: true,
    breaks: ['joining', 'api', 'node', 'master'],
  },
  {
    code: 'ReleaseUnverified',
    pattern:
      /update cannot be verified|unable to verify sha256|unable to locate a valid signature|image may not be safe to use/,
    headline: "The release's signature cannot be verified",
    remedy: 'Name the release by digest, and in a disconnected cluster apply its signature ConfigMap.',
    root: true,
    breaks: ['update'],
  },
  {
    code: 'OverridesSet',
    pattern: /Precondition.{0,80}ClusterVersionOverridesSet/,
    headline: 'Overrides on the ClusterVersion block the update',
    remedy: `Remove them: oc patch clusterversion version --type json -p '[{"op":"remove","path":"/spec/overrides"}]'.`,
    root: true,
    breaks: ['update'],
  },
  {
    code: 'PreconditionFailed',
    pattern: /Precondition \\*"\w+\\*" failed|may not be safe to apply this update/,
    headline: 'A precondition blocks the update',
    remedy: 'Do what the failed precondition asks; oc adm upgrade shows it in full.',
    root: true,
    breaks: ['update'],
  },
  {
    code: 'ImagePullFailed',
    pattern:
      /Failed to pull image|Back-off pulling image|ErrImagePull|ImagePullBackOff|[Ee]rror (pulling|reading manifest|pinging (docker|container) registry)|unable to pull|manifest unknown|unauthorized: (authentication required|access to the requested)|toomanyrequests/,
    headline: 'An image cannot be pulled',
    remedy: "Check the image's name, the pull secret, and the way from the node to the registry or mirror.",
    root: true,
    breaks: ['images'],
  },
  {
    code: 'RegistryStorageMissing',
    pattern: /storage backend not configured|StorageNotConfigured/,
    headline: 'The image registry has no storage',
    remedy: 'Give it storage: oc edit configs.imageregistry.operator.openshift.io cluster.',
    root: true,
    breaks: ['operator:image-registry', 'pods:image-registry'],
  },
  {
    code: 'DiskFull',
    pattern: /no space left on device|database space exceeded|alarm:NOSPACE/i,
    headline: 'A disk or the etcd database is full',
    remedy: 'Free space. For etcd, defragment each member and then disarm the alarm.',
    root: true,
    breaks: ['node'],
  },
  {
    code: 'WebhookFailing',
    pattern: /failed calling (admission )?webhook|admission webhook \S+ denied/,
    headline: 'An admission webhook blocks requests',
    remedy: 'Repair its service or remove it: oc get validatingwebhookconfigurations,mutatingwebhookconfigurations.',
  },
  {
    code: 'CloudProviderUninitialized',
    pattern: /taint.{0,10}node\.cloudprovider\.kubernetes\.io\/uninitialized/,
    headline: 'The cloud controller has not initialised the nodes',
    remedy: 'Read its log: oc get pods -n openshift-cloud-controller-manager.',
    breaks: ['node', 'workers'],
  },
  {
    code: 'WorkersMissing',
    pattern:
      /minimum worker replica count \(\d+\) not yet met|Got 0 worker nodes|Make sure you have sufficient worker nodes/,
    headline: 'Too few workers have joined',
    remedy: 'Find out where they stopped: oc get machines,csr,nodes -A.',
    breaks: ['workers'],
    needs: ['machines', 'workers'],
  },
  {
    code: 'EtcdQuorumLost',
    pattern: /etcdserver: no leader|lost (its )?quorum|quorum (is |was )?lost|\b[01] of [35] members are available/,
    headline: 'etcd has no quorum',
    remedy: 'Bring the masters back, or restore etcd from a backup on one that is left.',
    breaks: ['api', 'operator:etcd'],
    needs: ['master'],
  },
  {
    code: 'EtcdMemberUnhealthy',
    pattern:
      /members are available, \S+ (is unhealthy|has not started)|(?<!No )unhealthy members found|which is not fault tolerant|rafthttp: (failed to dial|health check for peer)|prober detected unhealthy|Failed to get the status of endpoint/,
    headline: 'An etcd member is unhealthy',
    remedy: 'Repair or replace the member before another fails: oc get pods -n openshift-etcd -o wide.',
    breaks: ['operator:etcd'],
    needs: ['master'],
  },
  {
    code: 'EtcdSlow',
    pattern:
      /etcdserver: (request timed out|leader changed)|apply request took too long|slow fdatasync|took too long \(.{1,20}\) to execute|failed to send out heartbeat on time/,
    headline: 'etcd is too slow',
    remedy: "Check the masters' disks and network: etcd needs writes to sync within about 10 ms.",
  },
  {
    code: 'NetworkNotReady',
    pattern:
      /No CNI configuration file|cni (config|plugin) (uninitialized|not initialized)|NetworkPluginNotReady|Missing CNI default network|No networks found in \/etc\/cni|[Ff]ailed (to )?create pod (network )?sandbox/,
    headline: 'The pod network is not up',
    remedy:
      'Look at the network operator and its pods on that node: oc get co network; oc get pods -n openshift-ovn-kubernetes -o wide.',
  },
  {
    code: 'VolumeUnavailable',
    pattern:
      /unbound (immediate )?PersistentVolumeClaims|FailedAttachVolume|ProvisioningFailed|no persistent volumes available|Unable to (attach or )?mount volumes|Multi-Attach error/,
    headline: 'A volume cannot be provided',
    remedy: 'Check the claim and its storage class: oc get pvc,storageclass -A.',
  },
  {
    code: 'CsrNotApproved',
    pattern:
      /failed to find machine for node|No target machine for node|CSR \S+ not authorized|no serving certificate available for the kubelet|(:10250|dialing backend).{0,200}tls: internal error/,
    headline: "A kubelet's certificate request is not approved",
    remedy: 'Find the Pending requests with oc get csr, and approve those of your own hosts.',
    names: ['CertificateSigningRequest', /\b(csr-\w{5})\b/g],
    needs: ['joining', 'serving'],
  },
];
