import { join } from 'node:path';
import { HostPath } from '../../node/agent/layout.ts';

export const UNIT = 'slipway-agent.service';

/** What an install puts on one of the user's hosts, beside the agent's own folders. */
export const InstalledPath = {
  node: '/opt/slipway/node',
  app: '/opt/slipway/app',
  config: '/etc/slipway/agent.json',
  /** Says which cluster the host belongs to. It is written before anything else, and removed after everything else. */
  membership: '/etc/slipway/cluster-id',
  unit: `/etc/systemd/system/${UNIT}`,
  /** Made by `systemctl enable`, the last step of an install. */
  enabled: `/etc/systemd/system/multi-user.target.wants/${UNIT}`,
  log: join(HostPath.logs, 'agent.log'),
} as const;

export const SLIPWAY_ON_HOST = `${InstalledPath.node} ${InstalledPath.app}/slipway.js`;

/** `KillMode=process` leaves etcd, the kubelet and the pods running when the agent restarts. */
export const UNIT_FILE = `[Unit]
Description=Slipway agent
Wants=network-online.target
After=network-online.target
StartLimitIntervalSec=0

[Service]
ExecStart=${SLIPWAY_ON_HOST} agent --config ${InstalledPath.config}
Restart=always
RestartSec=1
KillMode=process
Delegate=yes
TasksMax=infinity
LimitNOFILE=524288
StateDirectory=slipway
StateDirectoryMode=0700
StandardOutput=append:${InstalledPath.log}

[Install]
WantedBy=multi-user.target
`;
