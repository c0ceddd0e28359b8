import type { Log } from '../../system/log.ts';
import { agentRoutes } from './agent-routes.ts';
import { type Route, serveAgent } from './agent-server.ts';
import type { Member } from './member.ts';
import { keepUp } from './upkeep.ts';
import { runVip } from './vip.ts';

/** What a master's agent does beside supervising the control plane's processes. */
export async function runMaster(
  member: Member,
  extra: Iterable<[string, Route]>,
  log: Log,
  signal: AbortSignal,
): Promise<void> {
  try {
    await member.prepare(signal);
    const routes = new Map([...agentRoutes(member, signal), ...extra]);
    await serveAgent(member.config, routes, log, signal);
    const { apiVIP } = member.config;
    await Promise.all([
      keepUp(member.config, member, { log, signal }),
      apiVIP && runVip({ vip: apiVIP, member, routes, log }, signal),
    ]);
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}
