import { rm } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { Client } from '../../kube/client.ts';
import { releaseLease } from '../../kube/leader.ts';
import { untilAnswering } from '../../kube/ready.ts';
import { writeJson } from '../../system/files.ts';
import { selfCommand } from '../../system/self.ts';
import { httpsUrl } from '../../system/urls.ts';
import { scoped } from '../../system/waiting.ts';
import type { ControlPlaneConfig } from '../control-plane-config.ts';
import type { Service } from '../supervisor.ts';
import { restoreIfStaged, untilReleased } from './backup/restoring.ts';
import { issueCredentials, OPERATOR_CONNECTION, operatorConnection } from './credentials.ts';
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
import type { Member } from './member.ts';

/** A control plane that stands alone shares a workstation, so it collects garbage sooner than Go's default of 100%. */
const SMALL_HEAP = { GOGC: '50' };
/** With a thousand nodes, collecting that often would be a quarter of its work. */
const LARGE_HEAP = { GOGC: '200' };

/**
 * Describes the control plane's processes, in the order in which they depend on each other. On a real master, which is
 * a `member`, they wait for its keys and its place in etcd. Without one it stands alone, and its files are prepared here.
 */
export async function controlPlaneServices(config: ControlPlaneConfig, member?: Member): Promise<Service[]> {
  const { dataDir, binDir, address, apiPort, egressSocket, roomy } = config;
  const heap = roomy ? LARGE_HEAP : SMALL_HEAP;
  if (!member) await issueCredentials(config);
  if (egressSocket) await writeJson(join(dataDir, EGRESS_CONFIG), egressConfig(egressSocket));

  const program = (name: string, flags: Flags, before: Service['before']): Service => ({
    name,
    command: join(binDir, name),
    args: commandLine(flags),
    cwd: dataDir,
    env: member ? {} : heap,
    before,
  });
  const elected = (name: string, flags: Flags): Service =>
    program(name, flags, async (parent) => {
      await member?.prepared(parent);
      const connection = { ...(await operatorConnection(dataDir)), server: httpsUrl(address, apiPort) };
      await scoped(parent, undefined, async (signal) => {
        const client = new Client(connection, { signal });
        await untilAnswering(client, signal);
        // The supervisor starts a process only when its last one is gone, so a Lease held in that one's name is free.
        await releaseLease(client, { namespace: 'kube-system', name }, `${hostname()}_`);
      });
    });
  const operatorArgs = [`--supervised=${OPERATOR_CONNECTION}`, ...config.operatorArgs];
  return [
    program('etcd', etcdFlags(config, member?.name), async (signal) => {
      // etcd will not listen where one that was killed has left its sockets.
      for (const file of ETCD_SOCKETS) await rm(join(dataDir, file), { force: true });
      await member?.prepared(signal);
      await restoreIfStaged({ ...config, member: member?.name }, signal);
      return commandLine((await member?.firstStartFlags(signal)) ?? {});
    }),
    program('kube-apiserver', apiServerFlags(config, member?.name), async (signal) => member?.voting(signal)),
    elected('kube-controller-manager', controllerManagerFlags(config, member?.name)),
    elected('kube-scheduler', schedulerFlags()),
    {
      name: 'operator',
      ...selfCommand(['operator', ...operatorArgs], roomy),
      cwd: dataDir,
      async before(signal) {
        await member?.prepared(signal);
        await untilReleased(dataDir, signal);
      },
    },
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
