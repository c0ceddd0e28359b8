import { CONSOLE_NAMESPACE } from '../api/names.ts';
import type { PlatformRun } from '../install/platform-daemon.ts';
import { connectAs } from '../node/control-plane/credentials.ts';
import { consoleImageName } from '../node/images/names.ts';
import type { Workload } from '../node/simulated/pods.ts';
import { CONSOLE } from '../operators/console/manifests.ts';
import { LOOPBACK } from '../system/ports.ts';
import { serveInCluster } from './server/in-cluster.ts';

/** The one pod that simulated nodes really run. The console answers while, and only while, one of its pods is on a live node. */
export function simulatedConsole({ dir, platform }: PlatformRun): Workload {
  const pods = new Set<AbortSignal>();
  let server: { life: AbortController; listening: Promise<void> } | undefined;

  async function listen(signal: AbortSignal): Promise<void> {
    const account = { name: `system:serviceaccount:${CONSOLE.namespace}:${CONSOLE.name}` };
    const connection = await connectAs(account, platform.server, dir.controlPlane);
    await serveInCluster(connection, { hostname: LOOPBACK, port: platform.ports.console, signal }, 'while-viewed');
  }

  function podEnded(pod: AbortSignal): void {
    pods.delete(pod);
    if (pods.size > 0) return;
    server?.life.abort();
    server = undefined;
  }

  return async ({ metadata, spec }, signal) => {
    if (metadata.namespace !== CONSOLE_NAMESPACE || !spec.containers[0]?.image?.startsWith(consoleImageName('')))
      return;
    pods.add(signal);
    signal.addEventListener('abort', () => podEnded(signal), { once: true });
    if (!server) {
      const life = new AbortController();
      server = { life, listening: listen(life.signal) };
    }
    await server.listening;
  };
}
