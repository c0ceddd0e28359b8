import { runAgent } from '../../node/agent/agent.ts';
import { readAgentConfig } from '../../node/agent/config.ts';
import { daemonLog } from '../../system/daemon-log.ts';
import { interruption } from '../interrupt.ts';

export async function agent(file: string): Promise<void> {
  const [config, signal] = [await readAgentConfig(file), interruption()];
  const routes = config.cloud && (await import('../../providers/cloud/bundle-route.ts')).bundleRoutes(config, signal);
  await runAgent(config, routes ?? [], daemonLog(), signal);
}
