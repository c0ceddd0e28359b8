import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client } from '../../src/kube/client.ts';
import { kubeconfigText } from '../../src/kube/kubeconfig-text.ts';
import { untilAnswering } from '../../src/kube/ready.ts';
import { connectAs, pkiDir } from '../../src/node/control-plane/credentials.ts';
import { controlPlaneServices } from '../../src/node/control-plane/services.ts';
import { ensureClusterKeys } from '../../src/pki/cluster-keys.ts';
import { obtainBinaries } from '../../src/release/binaries.ts';
import { DEFAULT_RELEASE, findRelease } from '../../src/release/releases.ts';
import { silentLog } from '../../src/system/log.ts';
import { freePorts } from '../../src/system/ports.ts';

/** A real etcd and kube-apiserver on loopback, with no controllers and no CRDs. */
export async function startApiServer() {
  const signal = AbortSignal.timeout(200_000);
  const { dir: binDir } = await obtainBinaries(findRelease(DEFAULT_RELEASE), { log: silentLog, signal });
  const dataDir = mkdtempSync(join(tmpdir(), 'slipway-test-'));
  const api = await freePorts(1);
  const networks = { machineNetworks: [], serviceNetworks: ['172.30.0.0/16'], clusterNetworks: [] };
  await ensureClusterKeys(pkiDir(dataDir));
  const config = {
    dataDir,
    binDir,
    address: '127.0.0.1',
    apiPort: api,
    apiNames: [],
    networks,
    operatorArgs: [],
  };
  const services = await controlPlaneServices(config);
  const start = ({ command, args }) => spawn(command, args, { cwd: dataDir, stdio: 'ignore' });
  const kill = async (child) => child.kill('SIGKILL') && (await once(child, 'exit'));
  const children = services.slice(0, 2).map(start);

  const connect = (name, groups = []) => connectAs({ name, groups }, `https://127.0.0.1:${api}`, dataDir);
  const kubeconfigFor = (connection, file) => {
    writeFileSync(join(dataDir, file), kubeconfigText({ name: 'bare', ...connection }, 'user', connection));
    return join(dataDir, file);
  };
  const connection = await connect('admin', ['system:masters']);
  const client = new Client(connection);
  await untilAnswering(client, signal);
  return {
    config,
    client,
    connection,
    connect,
    kubeconfigFor,
    kubeconfig: kubeconfigFor(connection, 'kubeconfig'),
    /** Kills the API server, runs `meanwhile`, and starts it again. */
    async restart(meanwhile) {
      await kill(children[1]);
      await meanwhile?.();
      children[1] = start(services[1]);
      await untilAnswering(client, AbortSignal.timeout(60_000));
    },
    async stop() {
      client.close();
      await Promise.all(children.map(kill));
      rmSync(dataDir, { recursive: true, force: true });
    },
  };
}
