import { mkdir } from 'node:fs/promises';
import { writePrivate } from '../../system/files.ts';
import { PAUSE_IMAGE } from '../images/names.ts';
import type { Service } from '../supervisor.ts';
import type { AgentConfig } from './config.ts';
import { HostPath } from './layout.ts';
import { findCniFolder } from './programs.ts';
import { registryConfig, registryEnvironment, writeRegistryFiles } from './registries.ts';

/** Each of these probes the host, or loads a kernel module, before containerd answers. */
const UNUSED_SNAPSHOTTERS = ['aufs', 'btrfs', 'devmapper', 'zfs'];

function containerdConfig({ join, sharedMachine = false }: AgentConfig): string {
  // JSON's strings and arrays are TOML's too.
  const toml = JSON.stringify;
  return `version = 2
root = ${toml(HostPath.containerdRoot)}
state = ${toml(HostPath.containerdState)}
disabled_plugins = ${toml(UNUSED_SNAPSHOTTERS.map((name) => `io.containerd.snapshotter.v1.${name}`))}

[grpc]
address = ${toml(HostPath.containerdSocket)}

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = ${toml(PAUSE_IMAGE)}
restrict_oom_score_adj = ${sharedMachine}
disable_apparmor = ${sharedMachine}

[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = ${toml(findCniFolder())}
conf_dir = ${toml(HostPath.cniConfigs)}

${registryConfig(join.registries)}`;
}

export function containerdService(config: AgentConfig): Service {
  return {
    name: 'containerd',
    command: 'containerd',
    args: ['--config', HostPath.containerdConfig],
    env: registryEnvironment(config.join),
    async before() {
      await writeRegistryFiles(config.join.registries);
      await mkdir(HostPath.cniConfigs, { recursive: true });
      await writePrivate(HostPath.containerdConfig, containerdConfig(config));
    },
  };
}
