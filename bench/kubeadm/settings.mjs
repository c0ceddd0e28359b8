// The files with which kubeadm runs on hosts that share a kernel and have no registry.
import { dump } from 'js-yaml';
import { HOSTS } from './cluster.mjs';
import { ETCD_TAG, pauseImage } from './images.mjs';

export const BIN = '/opt/kubernetes';
export const KUBEADM_CONFIG = '/etc/kubeadm/config.yaml';
const PATCHES = '/etc/kubeadm/patches';
const VOLUME_PLUGINS = '/var/lib/volume-plugins';

export const podNetwork = (host) => `10.244.${HOSTS.indexOf(host)}.0/24`;

const CONTAINERD_UNIT = `[Service]
Type=notify
ExecStart=/usr/bin/containerd
Delegate=yes
KillMode=process
`;

const KUBELET_UNIT = `[Service]
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
ExecStart=${BIN}/kubelet --config=/var/lib/kubelet/config.yaml --kubeconfig=/etc/kubernetes/kubelet.conf \\
  --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf $KUBELET_KUBEADM_ARGS
Restart=always
RestartSec=1
StandardOutput=append:/var/lib/kubelet.log
`;

const containerdConfig = (version) => `version = 2
disabled_plugins = ${JSON.stringify(['aufs', 'btrfs', 'devmapper', 'zfs'].map((name) => `io.containerd.snapshotter.v1.${name}`))}
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${pauseImage(version)}"
restrict_oom_score_adj = true
disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "/usr/lib/cni"
`;

function kubeadmConfig(version) {
  const apiVersion = 'kubeadm.k8s.io/v1beta4';
  const documents = [
    { apiVersion, kind: 'InitConfiguration', patches: { directory: PATCHES } },
    {
      apiVersion,
      kind: 'ClusterConfiguration',
      kubernetesVersion: `v${version}`,
      // As Slipway's keys are. The default, RSA, is slower to make.
      encryptionAlgorithm: 'ECDSA-P256',
      etcd: { local: { imageTag: ETCD_TAG } },
      dns: { disabled: true },
      networking: { podSubnet: '10.244.0.0/16' },
      controllerManager: { extraArgs: [{ name: 'flex-volume-plugin-dir', value: VOLUME_PLUGINS }] },
    },
    {
      apiVersion: 'kubelet.config.k8s.io/v1beta1',
      kind: 'KubeletConfiguration',
      cgroupDriver: 'cgroupfs',
      failSwapOn: false,
      oomScoreAdj: 0,
      imageGCHighThresholdPercent: 100,
      evictionHard: { 'nodefs.available': '0%', 'imagefs.available': '0%' },
      makeIPTablesUtilChains: false,
      volumePluginDir: VOLUME_PLUGINS,
    },
    {
      apiVersion: 'kubeproxy.config.k8s.io/v1alpha1',
      kind: 'KubeProxyConfiguration',
      mode: 'nftables',
      conntrack: { maxPerCore: 0 },
      oomScoreAdj: 0,
    },
  ];
  return documents.map((document) => dump(document)).join('---\n');
}

/** etcd 3.4 has neither /livez nor /readyz. */
function etcdPatch() {
  const probe = { httpGet: { path: '/health' } };
  return { spec: { containers: [{ name: 'etcd', livenessProbe: probe, readinessProbe: probe, startupProbe: probe }] } };
}

function cniConfig(host) {
  const ipam = { type: 'host-local', subnet: podNetwork(host) };
  return { cniVersion: '1.0.0', name: 'pods', plugins: [{ type: 'bridge', isDefaultGateway: true, ipam }] };
}

export function hostFiles(host, version) {
  return {
    '/etc/systemd/system/containerd.service': CONTAINERD_UNIT,
    '/etc/systemd/system/kubelet.service': KUBELET_UNIT,
    '/etc/containerd/config.toml': containerdConfig(version),
    '/etc/cni/net.d/10-pods.conflist': JSON.stringify(cniConfig(host)),
    [KUBEADM_CONFIG]: kubeadmConfig(version),
    [`${PATCHES}/etcd.json`]: JSON.stringify(etcdPatch()),
  };
}
