import { serveConsole } from '../../console/server.ts';
import { inClusterConnection } from '../../kube/in-cluster.ts';
import { LOOPBACK } from '../../system/ports.ts';
import { interruption } from '../interrupt.ts';
import { connectTo, type TargetOptions } from '../target.ts';

export async function showConsole(options: TargetOptions & { port: number; inCluster?: boolean }): Promise<void> {
  const { port, inCluster } = options;
  const connection = await (inCluster ? inClusterConnection() : connectTo(options));
  const hostname = inCluster ? '0.0.0.0' : LOOPBACK;
  await serveConsole({ connection, hostname, port, signal: interruption() });
  process.stdout.write(`The console is at http://${hostname}:${port}\n`);
}
