import { rm } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { Client } from '../../kube/client.ts';
import { releaseLease } from '../../kube/leader.ts';
import { untilAnswering } from '../../kube/ready.ts';
import { writeJson } from '../../system/files.ts';
import { selfCommand } from '../../system/self.ts';
import type { ControlPlaneConfig } from '../control-plane-config.ts';
import type { Service } from '../supervisor.ts';
import { issueCredentials } from './credentials.ts';
import {
  apiServerFlags,
  commandLine,
  controllerManagerFlags,
  EGRESS_CONFIG,
  ETCD_SOCKETS,
  etcdFlags,
  type Flags,
  schedulerFlags,
} from './flags.ts';

const OPERATOR_CONNECTION = 'pki/operator.json';

/** Prepares the control plane's files and describes its processes, in the order in which they depend on each other. */
export async function controlPlaneServices(config: ControlPlaneConfig): Promise<Service[]> {
  const { dataDir, binDir, egressSocket } = config;
  const connection = await issueCredentials(config);
  const client = new Client(connection);
  await writeJson(join(dataDir, OPERATOR_CONNECTION), connection);
  if (egressSocket) await writeJson(join(dataDir, EGRESS_CONFIG), egressConfig(egressSocket));

  const program = (name: string, flags: Flags): Service => ({
    name,
    command: join(binDir, name),
    args: commandLine(flags),
    cwd: dataDir,
  });
  const elected = (name: string, flags: Flags): Service => ({
    ...program(name, flags),
    // The supervisor starts a process only when its last one is gone, so a Lease held in that one's name is free.
    before: async (signal) => {
      await untilAnswering(client, signal);
      await releaseLease(client, { namespace: 'kube-system', name }, `${hostname()}_`);
    },
  });
  const operatorArgs = [`--supervised=${OPERATOR_CONNECTION}`, ...config.operatorArgs];
  return [
    // etcd will not listen where one that was killed has left its sockets.
    {
      ...program('etcd', etcdFlags()),
      async before() {
        for (const file of ETCD_SOCKETS) await rm(join(dataDir, file), { force: true });
      },
    },
    program('kube-apiserver', apiServerFlags(config)),
    elected('kube-controller-manager', controllerManagerFlags(config)),
    elected('kube-scheduler', schedulerFlags()),
    { name: 'operator', ...selfCommand('operator', ...operatorArgs), cwd: dataDir },
  ];
}

function egressConfig(udsName: string): object {
  return {
    apiVersion: 'apiserver.k8s.io/v1beta1',
    kind: 'EgressSelectorConfiguration',
    egressSelections: [
      { name: 'cluster', connection: { proxyProtocol: 'HTTPConnect', transport: { uds: { udsName } } } },
    ],
  };
}
