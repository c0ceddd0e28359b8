const DATA = '/var/lib/slipway';
/** Emptied by a reboot, as the routes and pods that its files describe are. */
const RUN = '/run/slipway';

/** Where the agent keeps things on its host. */
export const HostPath = {
  data: DATA,
  /** The masters' addresses as last seen, a JSON list. It is read afresh whenever the master in use fails. */
  masters: `${DATA}/node/masters.json`,
  /** The programs of the release. */
  bin: '/opt/slipway/bin',
  /** Image archives without which the node cannot work. */
  releaseImages: '/opt/slipway/images',
  /** The release folders of updates. */
  releases: '/opt/slipway/releases',
  releaseState: `${DATA}/releases.json`,
  scratch: `${RUN}/scratch`,
  machineConfig: `${DATA}/machine-config`,
  /** Image archives that users added. */
  userImages: `${DATA}/images`,
  importedImages: `${DATA}/imported-images.json`,
  logs: '/var/log/slipway',
  containerdRoot: `${DATA}/containerd`,
  containerdConfig: `${RUN}/containerd.toml`,
  /** Not the usual places, which the distribution's own containerd service holds from the moment it is installed. */
  containerdState: `${RUN}/containerd`,
  containerdSocket: `${RUN}/containerd.sock`,
  registryHosts: `${RUN}/registries`,
  trust: `${RUN}/trust`,
  pullSecret: '/var/lib/kubelet/config.json',
  corefile: `${RUN}/Corefile`,
  ca: `${DATA}/node/ca.crt`,
  bootstrapKubeconfig: `${DATA}/node/bootstrap.kubeconfig`,
  kubeconfig: `${DATA}/node/kubeconfig`,
  /** The kubelet's certificate and key. It points this link at each new pair. */
  clientPem: '/var/lib/kubelet/pki/kubelet-client-current.pem',
  kubeletConfig: `${RUN}/kubelet.json`,
  kubeProxyConfig: `${RUN}/kube-proxy.json`,
  cniConfigs: `${RUN}/cni`,
  podAddresses: `${RUN}/pod-addresses`,
} as const;

/** All that a node keeps on its host's disk, or mounts things under. */
export const NODE_FOLDERS = [
  DATA,
  RUN,
  '/opt/slipway',
  HostPath.logs,
  '/var/lib/kubelet',
  '/var/log/pods',
  '/var/log/containers',
];
