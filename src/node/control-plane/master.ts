import type { Log } from '../../system/log.ts';
import { agentRoutes } from './agent-routes.ts';
import { serveAgent } from './agent-server.ts';
import type { Member } from './member.ts';
import { keepUp } from './upkeep.ts';
import { runVip } from './vip.ts';

/** What a master's agent does beside supervising the control plane's processes. */
export async function runMaster(member: Member, log: Log, signal: AbortSignal): Promise<void> {
  try {
    await member.prepare(signal);
    await serveAgent(member.config, agentRoutes(member, signal), log, signal);
    const { apiVIP } = member.config;
    await Promise.all([keepUp(member.config, member, { log, signal }), apiVIP && runVip(apiVIP, member, log, signal)]);
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}
