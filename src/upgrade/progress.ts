import { holds } from '../health/finding.ts';
import type { Judgement } from '../health/judge.ts';
import { poolProgress } from '../health/update-progress.ts';
import { MACHINE_CONFIG } from '../operators/machine-config/pool-controller.ts';
import type { Release } from '../release/releases.ts';
import type { Log } from '../system/log.ts';

const NODE_WORDS = {
  degraded: 'has failed',
  draining: 'is draining',
  updating: 'is updating',
  rebooting: 'is restarting',
  updated: 'is updated',
} as const;

/** What there is to say about each operator and node that has started, by its subject. */
function states({ situation }: Judgement, { version }: Release): Map<string, string> {
  const lines = new Map<string, string>();
  for (const operator of situation.snapshot.operators) {
    const name = `Operator ${operator.name}`;
    // A condition's message begins with the name of the check that it comes from. A pool's is told by its nodes.
    const doing = operator.conditions.Progressing?.message?.replace(/^\w+Progressing: /gm, '');
    if (operator.version === version) lines.set(name, `${name} is at ${version}`);
    else if (holds(operator, 'Progressing') && operator.name !== MACHINE_CONFIG)
      lines.set(name, `${name}: ${doing ?? 'updating'}`);
  }
  for (const { pool, nodes, updated, total } of poolProgress(situation)) {
    for (const { node, stage } of nodes) {
      if (stage === 'paused' || stage === 'pending' || stage === 'unknown') continue;
      const count = stage === 'updated' ? '' : ` (pool ${pool.name}: ${updated} of ${total} updated)`;
      const reason = node.configReason ? `: ${node.configReason}` : '';
      lines.set(`Node ${node.name}`, `Node ${node.name} ${NODE_WORDS[stage]}${count}${reason}`);
    }
  }
  return lines;
}

/** Logs a line whenever an operator or a node has moved on. */
export function progressLines(target: Release, log: Log): (judgement: Judgement, accepted: boolean) => void {
  const said = new Map<string, string>();
  return (judgement, accepted) => {
    const { snapshot, version } = judgement.situation;
    const { ReleaseAccepted: acceptance } = version?.conditions ?? {};
    const lines = accepted ? states(judgement, target) : new Map<string, string>();
    if (acceptance?.status === 'Unknown') lines.set('Release', acceptance.message ?? '');
    if (snapshot.unreachable) lines.set('API', 'Waiting for the API server to answer');
    else said.delete('API');
    for (const [subject, line] of lines) {
      if (said.get(subject) !== line) log.info(line);
      said.set(subject, line);
    }
  };
}
