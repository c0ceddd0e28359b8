import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { backUpHere } from '../node/control-plane/backup/schedule.ts';
import { controlPlaneServices } from '../node/control-plane/services.ts';
import { keepUp } from '../node/control-plane/upkeep.ts';
import { multiplexed } from '../node/simulated/multiplexed.ts';
import type { Workload } from '../node/simulated/pods.ts';
import { supervise } from '../node/supervisor.ts';
import { HostReleases } from '../node/update/host-releases.ts';
import { Client } from '../kube/client.ts';
import { sharingSockets } from '../kube/connection.ts';
import { untilAnswering } from '../kube/ready.ts';
import type { LocalPlatform } from '../providers/local/driver.ts';
import { refuseEgress } from '../providers/local/egress.ts';
import { runHosts } from '../providers/local/hosts.ts';
import { startRealDriver } from '../providers/local/real/driver.ts';
import { deliverReleases } from '../providers/local/releases.ts';
import { simulatedDriver } from '../providers/local/simulated-driver.ts';
import { CONTROL_PLANE_PROGRAMS } from '../release/programs.ts';
import { SECOND } from '../system/duration.ts';
import type { Log } from '../system/log.ts';
import { LOOPBACK } from '../system/ports.ts';
import { pause, scoped } from '../system/waiting.ts';
import type { ClusterDirectory, ClusterRecord } from './directory.ts';
import { needsRoom } from './plan.ts';
import { stopAll } from './teardown.ts';

const EGRESS_SOCKET = 'egress.sock';

export interface PlatformRun {
  readonly dir: ClusterDirectory;
  readonly record: ClusterRecord;
  readonly platform: LocalPlatform;
  readonly log: Log;
  readonly signal: AbortSignal;
}

/** One real control plane on loopback, and a simulated kubelet for each machine. */
async function runSimulated({ dir, record, platform, log, signal }: PlatformRun, workload: Workload): Promise<void> {
  const { binDir, ports, apiNames, networks, server, ca } = platform;
  const config = {
    dataDir: dir.controlPlane,
    binDir,
    address: LOOPBACK,
    apiPort: ports.api,
    apiNames,
    networks,
    egressSocket: EGRESS_SOCKET,
    operatorArgs: [`--platform=${dir.platform.dir}`],
    roomy: needsRoom(record.plan),
    backupDir: dir.platform.backups,
  };
  const services = await controlPlaneServices(config);
  // A socket's path is short, and the directory's may not be.
  process.chdir(dir.controlPlane);
  await refuseEgress(EGRESS_SOCKET, signal);
  const supervisor = { owner: dir.owner(record), logDir: dir.logs, log };
  const releases = await HostReleases.open({
    shelf: dir.platform.shelf,
    stateFile: join(dir.controlPlane, 'releases.json'),
    version: platform.release,
    binDir,
    programs: ['etcd', ...CONTROL_PLANE_PROGRAMS],
    api: { server, ca },
    backUp: () => backUpHere(config, undefined, signal),
    supervisor,
    signal,
  });
  const hosts = async (): Promise<void> => {
    // Kubelets that started sooner would be deep in their back-off by the time the server answers.
    await untilAnswering(new Client({ server, ca }, { signal }), signal);
    const anonymous = sharingSockets(multiplexed({ server, ca }, 100));
    await runHosts(dir.platform, simulatedDriver({ workload, releases, anonymous, log }, signal), {
      disks: dir.disks,
      log,
      signal,
    });
  };
  await Promise.all([
    supervise(releases.follow(services), supervisor, signal),
    hosts(),
    keepUp(config, undefined, { log, signal }),
  ]);
}

/** Hosts in Linux namespaces, of which the masters run the control plane. */
async function runReal({ dir, record, platform, log, signal }: PlatformRun): Promise<void> {
  const driver = await startRealDriver(platform, {
    owner: dir.owner(record),
    platformDir: dir.platform.dir,
    log,
    signal,
  });
  await runHosts(dir.platform, driver, { disks: dir.disks, log, signal });
}

/** Runs a cluster's local platform until the signal aborts. If its directory is deleted, it ends all of the cluster's processes. */
export async function runPlatform(
  dir: ClusterDirectory,
  workloadFor: (run: PlatformRun) => Workload,
  log: Log,
  stop: AbortSignal,
): Promise<void> {
  const record = await dir.launched();
  const platform = await dir.platform.settings();
  const owner = dir.owner(record);
  await scoped(stop, undefined, async (signal, end) => {
    const run = { dir, record, platform, log, signal };
    deliverReleases(dir.platform, log, signal);
    const watchDirectory = async (): Promise<void> => {
      while (!signal.aborted && existsSync(dir.recordFile)) await pause(2 * SECOND, signal);
      end();
    };
    await Promise.all([
      platform.nodes === 'real' ? runReal(run) : runSimulated(run, workloadFor(run)),
      watchDirectory(),
    ]).catch((error: unknown) => {
      if (!signal.aborted) throw error;
    });
  });
  if (!stop.aborted) await stopAll(owner, platform, 0);
}
