/** A name reserved for testing, so that it can never be somebody's real domain. */
export const DEFAULT_BASE_DOMAIN = 'example.test';

export const DEFAULT_INSTALL_CONFIG = `# A cluster on this machine. Every setting is described in Slipway's docs/install-config.md.
apiVersion: v1
metadata:
  name: slipway
baseDomain: ${DEFAULT_BASE_DOMAIN}
controlPlane:
  name: master
  replicas: 3 # 1, 3 or 5
compute:
  - name: worker
    replicas: 3 # with 0, the masters run the workloads
platform:
  local:
    nodes: simulated # or real: kubelets in Linux namespaces, which needs root
`;

export const DEFAULT_HOSTS_CONFIG = `# A cluster on the hosts of an inventory. Every setting is described in Slipway's docs/hosts.md.
apiVersion: v1
metadata:
  name: slipway
baseDomain: ${DEFAULT_BASE_DOMAIN}
platform:
  none: {}
`;

export const CONFIG_FILE = 'install-config.yaml';
